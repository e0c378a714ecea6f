import random


class FullyConnected:
    def __init__(self, numNodesIn, numNodesOut):
        self.numNodesIn = numNodesIn
        self.numNodesOut = numNodesOut
        self.weights = [[random.gauss(0, 1) for _ in range(numNodesIn)] for _ in range(numNodesOut)]
        self.biases = [0.0] * numNodesOut

    def calculateOutputs(self, inputs):
        self.lastInputs = list(inputs)
        return [sum(w * v for w, v in zip(row, inputs)) + b for row, b in zip(self.weights, self.biases)]

    def calculateGradients(self, nodeValues):
        self.costGradientW = [[d * v for v in self.lastInputs] for d in nodeValues]
        self.costGradientB = list(nodeValues)
        return [sum(self.weights[j][i] * nodeValues[j] for j in range(self.numNodesOut))
                for i in range(self.numNodesIn)]
