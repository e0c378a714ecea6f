import tracemalloc
import warnings

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def central_differences():
    def gradient(function, array, h=1e-6):
        """The gradient of `function()`, a number, found by nudging each entry of `array` in place."""
        grad = np.empty_like(array)
        for index, entry in np.ndenumerate(array):
            array[index] = entry + h
            above = function()
            array[index] = entry - h
            grad[index] = (above - function()) / (2 * h)
            array[index] = entry
        return grad

    return gradient


@pytest.fixture
def scratch_bytes():
    def measure(function):
        """The most memory that `function` held besides its result."""
        tracemalloc.start()
        try:
            result = function()
            return tracemalloc.get_traced_memory()[1] - result.nbytes
        finally:
            tracemalloc.stop()

    return measure
