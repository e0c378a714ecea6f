def fire(net, threshold=0):
    if net >= threshold:
        return 1
    return 0


def perceptron(xs, ws, bias):
    return fire(sum(x * w for x, w in zip(xs, ws)) + bias)


for pair in [(0, 0), (0, 1), (1, 0), (1, 1)]:
    print(pair, "AND ->", perceptron(pair, (1, 1), -1.5))
