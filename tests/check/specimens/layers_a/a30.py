from math import tanh


class TanhLayer:
    def feed_forward(self, rows):
        self.acts = [[tanh(v) for v in row] for row in rows]
        return self.acts

    def back_propagate(self, errors):
        return [[e * (a * a - 1) for e, a in zip(er, ar)] for er, ar in zip(errors, self.acts)]
