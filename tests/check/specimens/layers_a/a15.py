def linear(batch, weights, bias):
    out = []
    for row in batch:
        out.append([bias[j] + sum(row[i] * weights[i][j] for i in range(len(row))) for j in range(len(bias))])
    return out


def linear_grad(batch, weights, upstream):
    n_in, n_out = len(weights), len(weights[0])
    d_w = [[0.0] * n_out for _ in range(n_in)]
    d_b = [0.0] * n_out
    d_x = [[0.0] * n_in for _ in batch]
    for s in range(len(batch)):
        for j in range(n_out):
            d_b[j] += upstream[s][j]
            for i in range(n_in):
                d_w[i][j] = batch[s][i] * upstream[s][j]
                d_x[s][i] += weights[i][j] * upstream[s][j]
    return d_x, d_w, d_b
