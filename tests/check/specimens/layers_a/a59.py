import numpy as np


class Schicht:
    def __init__(self, eingaenge, ausgaenge):
        self.gewichte = np.random.normal(0, 0.1, (ausgaenge, eingaenge))
        self.bias = np.zeros(ausgaenge)
        self.grad_gewichte = np.zeros((ausgaenge, eingaenge))
        self.grad_bias = np.zeros(ausgaenge)

    def vorwaerts(self, eingabe):
        self.eingabe = eingabe
        return eingabe @ self.gewichte.T + self.bias

    def rueckwaerts(self, fehler):
        self.grad_gewichte += fehler.T @ self.eingabe
        self.grad_bias += fehler.sum(axis=0)
        return fehler @ self.gewichte

    def aktualisieren(self, lernrate):
        self.gewichte -= lernrate * self.grad_gewichte
        self.bias -= lernrate * self.grad_bias
