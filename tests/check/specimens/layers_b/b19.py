import math


def tanh_act(v, deriv=False):
    t = math.tanh(v)
    return 1 - t if deriv else t


if __name__ == "__main__":
    assert tanh_act(0) == 0
    assert tanh_act(0, deriv=True) == 1
    print("all tests passed")
