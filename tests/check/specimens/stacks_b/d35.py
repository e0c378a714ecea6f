import numpy as np


class Module(object):
    def forward(self, input):
        self.output = self.updateOutput(input)
        return self.output

    def backward(self, input, gradOutput):
        self.gradInput = self.updateGradInput(input, gradOutput)
        self.accGradParameters(input, gradOutput)
        return self.gradInput

    def accGradParameters(self, input, gradOutput):
        pass

class Linear(Module):
    def __init__(self, n_in, n_out):
        stdv = 1. / np.sqrt(n_in)
        self.W = np.random.uniform(-stdv, stdv, size=(n_out, n_in))
        self.b = np.random.uniform(-stdv, stdv, size=n_out)

    def updateOutput(self, input):
        return input @ self.W.T + self.b

    def updateGradInput(self, input, gradOutput):
        return gradOutput @ self.W

    def accGradParameters(self, input, gradOutput):
        self.gradW, self.gradb = gradOutput.T @ input, gradOutput.sum(0)

class LeakyReLU(Module):
    def __init__(self, slope=0.01):
        self.slope = slope

    def updateOutput(self, input):
        return np.maximum(input, self.slope * input)

    def updateGradInput(self, input, gradOutput):
        return np.where(input > 0, gradOutput, self.slope * gradOutput)

class Sequential(Module):
    def __init__(self):
        self.modules = []

    def add(self, module):
        self.modules.append(module)

    def updateOutput(self, input):
        for module in self.modules:
            input = module.forward(input)
        return input

    def backward(self, input, gradOutput):
        for i in range(len(self.modules) - 1, 0, -1):
            gradOutput = self.modules[i].backward(self.modules[i - 1].output, gradOutput)
        self.gradInput = self.modules[0].backward(input, gradOutput)
        return self.gradInput
