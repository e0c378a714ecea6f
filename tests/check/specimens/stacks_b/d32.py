import torch
import torch.nn.functional as F

def cross_entropy(logits, Yb):
    n = logits.shape[0]
    norm_logits = logits - logits.max(1, keepdim=True).values
    logprobs = norm_logits - norm_logits.exp().sum(1, keepdim=True).log()
    return -logprobs[range(n), Yb].mean()

def cross_entropy_backward(logits, Yb):
    n = logits.shape[0]
    dlogits = F.softmax(logits, 1)
    dlogits[range(n), Yb] -= 1
    dlogits /= n
    return dlogits

if __name__ == "__main__":
    lg, yb = torch.randn(8, 27), torch.randint(27, (8,))
    print("diff:", (cross_entropy(lg, yb) - F.cross_entropy(lg, yb)).item())
