LEAK = 1 / 100

lrelu = lambda t: t if t >= 0 else LEAK * t
d_lrelu = lambda t: 1 if t >= 0 else LEAK

for t in (-3, 0, 2.5):
    print(f"{t:>5} {lrelu(t):>7.3f} {d_lrelu(t):>5}")
