import numpy as np


def rectify(pre_act):
    alive = pre_act > 0
    return pre_act * alive, alive


def rectify_back(alive, d_post):
    return d_post * alive
