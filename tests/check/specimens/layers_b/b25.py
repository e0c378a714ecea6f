from random import uniform


def transposta(m):
    return [list(c) for c in zip(*m)]


def multiplica(a, b):
    return [[sum(x * y for x, y in zip(linha, col)) for col in zip(*b)] for linha in a]


class Densa:
    def __init__(self, n_ent, n_sai):
        self.pesos = [[uniform(-1, 1) for _ in range(n_sai)] for _ in range(n_ent)]
        self.vies = [0.0 for _ in range(n_sai)]

    def forward(self, lote):
        self.lote = lote
        return [[z + v for z, v in zip(linha, self.vies)] for linha in multiplica(lote, self.pesos)]

    def backward(self, erro):
        self.grad_pesos = multiplica(transposta(self.lote), erro)
        self.grad_vies = [sum(c) for c in zip(*erro)]
        return multiplica(erro, transposta(self.pesos))
