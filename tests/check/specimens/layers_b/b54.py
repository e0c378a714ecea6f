import math


class SoftmaxUnit:
    def feed(self, batch):
        self.probs = []
        for row in batch:
            exps = [math.exp(v - max(row)) for v in row]
            self.probs.append([e / sum(exps) for e in exps])
        return self.probs

    def feed_back(self, grads):
        return [[g * p * (1 - p) for g, p in zip(gs, ps)] for gs, ps in zip(grads, self.probs)]
