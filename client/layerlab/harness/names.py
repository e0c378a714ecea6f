"""What learners' names suggest. A name orders what is tried and breaks ties; it never decides a verdict."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\x00-\x7f]+")


def _patterns(**patterns: str) -> dict[str, re.Pattern[str]]:
    """In these patterns `<` and `>` are the edges of a word, and a space is a break that may be absent."""
    marks = str.maketrans({"<": "(?<![^_])", ">": "(?![^_])", " ": "_?"})
    return {key: re.compile(pattern.translate(marks)) for key, pattern in patterns.items()}


# In order: each match is cut out of the name, so that "leaky_relu" does not also say "relu".
_LAYERS = _patterns(
    binary_cross_entropy=r"(sigmoid )?(<d?bce|binary (cross entropy|ce>|xent|log|loss))|log loss"
    r"|logistic (loss|cost)|sigmoid (with )?(cross entropy|loss|ce>)",
    cross_entropy=r"(soft max )?(with |and )?(loss )?(categorical )?(cross entrop\w|<d?xent|<d?c?ce(>|loss)|<nll)"
    r"|soft max (with |and )?(loss|cost)|log likelihood|交叉熵",
    mse=r"<d?mse|squared? (error|loss)|mean square|<l 2 loss|quadratic|<sse>|euclidean loss|均方",
    loss=r"loss|<cost|criterion|objective|损失",
    other=r"log soft max|hard (sigmoid|tanh|swish)|soft (plus|sign)|<[sc]?elu>|<conv|<drop|norm>|pool|flatten|embed"
    r"|attention|identity$|activation linear|linear activation$|regress|optimi[sz]er|<sgd$|<adam"
    r"|(train\w*|time) step",
    leaky_relu=r"leak\w*? (re lu|rectif\w*? linear|rectif)|leak|<d?[lp] re lu",
    gelu_tanh=r"ge lu \w*?(tanh|approx|fast|new)|(tanh|approx\w*?|fast|new) ge lu",
    gelu=r"ge lu|gaussian error( linear)?",
    silu=r"si lu>|silu|swish|sigmoid linear",
    softmax=r"soft max",
    sigmoid=r"sigmoid|logistic|expit|<d?sigm?>|logsig",
    tanh=r"tan h>|tanh|hyperbol|tansig",
    relu=r"re lu|rectif\w*? linear|rectif",
    step=r"<step>|heaviside|threshold|阶跃",
    linear=r"linear|dense|affine|full?y? conn|<fc(>|layer)|inner product|线性|全连接",
    network=r"network|<mlp|net>|<nn>|sequential|<model|perceptron|<chain>|<stack>|<ffn|feed forward$"
    r"|two layer|multi layer|网络",
)

_STAGES = _patterns(
    ignored=r"test|check|plot|<draw|<show|visual|print|<demo|<main>|numeric|finite|<save|<load|download"
    r"|<write|submit|<fit>|export|<train$|accuracy|训练|保存|加载|测试"
    r"|^(get )?(params|parameters|weights)$|^(grads|named_\w+|eval|summary)$",
    clear=r"(zero|clear|reset|clean|flush)\w*grad|grad\w*(zero|clear|reset)|^(zero|clear|reset)$",
    add=r"^(add|append|push)(_layer|_module)?$",
    count=r"(count|num|<n>|total)\w*param|param\w*(count|num)",
    init=r"<init|<build|<set up|<create|<make>|<new>|reset param|set input|<compile|<connect>|allocate|初始",
    update=r"<update(?!_(grad_input|output)$)|^(sgd_|gradient_)?step$|apply grad|<sgd|optimi[sz]e"
    r"|<learn>|descen|adjust|更新",
    backward=r"<back|<b(w|wd|p|prop)>|reverse|<vjp|^chain$|pullback|update grad input|r(ue|ü|u)ck"
    r"|fan xiang|atras|retro|反向",
    derivative=r"grad|deriv|prim[ae]|<diff|jacob|slope|<delta|<der>|<d>|^d(f|fn|x|w|b|act\w*)$"
    r"|_(p|dx|dz)$|ableit|导|梯度",
    forward=r"forward|<f(w|wd|p|prop)>|<feed|^call$|update output|前向|正向",
    compute=r"activat|predict|comput|calc|<eval|<apply|^(f|fn|func|function|value|out|output|run)$"
    r"|transform|propag|loss",
)

# What an argument or an attribute holds.
_ROLES = _patterns(
    derivative=r"deriv(?!ed)|^(der|prime|grad|gradient|diff|d|dx|back|backward|backprop)$",
    grad_output=r"grad|delta|<err|upstream|diff|cotang|adjoint|sensitiv|signal|incoming|nabla|梯度|误差"
    r"|<(g|d|up|top|bar|chain)>|<[dg](out\w*|[aehlopsxyz]|val\w*|loss|[le]d\w*|next|act\w*|prob\w*|in\w*)>",
    weight=r"weight|kernel|theta|matrix|synap|peso|gewicht|poids|权|<([dg]|d[le]d)?(w|ws|wt|wb)>",
    bias=r"bias|offset|intercept|sesgo|biais|偏|<([dg]|d[le]d)?(b|bs)>",
    params=r"param|^(p|layer|state|model|net|network|theta|weights|layers)$",
    grads=r"^(grads|gradients)$",
    cache=r"cache|memo|saved|stash|tape|resid|<aux|mask|^(ctx|context|c|activations|acts|zs|values)$",
    context=r"^(ctx|context|cache|memo\w*|saved|stash|tape|store|state)$",
    target=r"<true|target|label|truth|actual|expected|desired|one hot|correct|<real|gold|^(t|gt|ts|classes)$|标签",
    prediction=r"pred|hat>|logit|score|prob|estimat|guess|^(p|q|a|al|z|x|h|o|inputs?|outputs?|out|dvalues)$|_out$",
    x=r"<d?(x|xs|z|in|inp|inputs?|data|batch|v|u|net|bottom|prev|pre|features?|logits)>|输入",
    output=r"<(y|a|s|t|h|o|p|out|outputs?|act\w*|probs?|fx|result|sig\w*)>|输出",
    rate=r"<(lr|eta|rate|alpha)>|learn|step size|^step$|学习率",
    slope=r"slope|leak|^(a|k)$|<(alpha|neg\w*|coef\w*)>",
    approximate=r"approx",
    zero=r"moment|decay|<(l 1|l 2|lam|lambd|lambda|lmbda|reg|wd)>|regulari|dropout|smoothing",
    training=r"train|requires grad",
    flag=r"<(use|has|with|add|is|include|fit|no|init|scale|std)>",
    name=r"^(name|kind|type|mode|which|func|fn|act\w*|nonlin\w*|hidden_act\w*)$",
    activations=r"^(activations|acts|act\w*(fns|funcs|functions|list|names))$",
    last_activation=r"(out|final|last)\w*act",
    last=r"<(out|final|last)",
    activation=r"^(hidden_)?(act|nonlin|non_lin|transfer|phi$|f$|fn$|func$)",
    modules=r"^(layers|modules|layer_list|list_of_layers|blocks|steps)$",
    repeats=r"epo[ckq]|iter|passes|steps",
    limit=r"clip|max norm",
    class_count=r"(num|<n>)\w*class|^(classes|k)$",
    optimizer=r"optim|^opt$",
    upstream=r"delta$|out|err|upstream|<(y|z|a)>|^grad$",
    delta=r"delta|<err|logit|<(d|g|grad) z>",
    of_output=r"out|(<[dg]|_)[ay]$",
    descent=r"sgd|descent|^optimi[sz]er$",
    rng=r"<rng|generator|random|^(gen|key|rs)$",
    seed=r"seed|^(id|index|idx)$",
    scale=r"scale|<std|sigma|gain",
    initializer=r"init",
    axis=r"^(axis|dim)$",
    batch=r"batch|samples|examples|^m$",
    input_shape=r"in\w*shape|^shape$",
    sizes=r"sizes|dims|layer|arch|struct|topolog|widths|^shape$",
    hidden_sizes=r"hid\w*(s$|list)",
    hidden=r"hid|<(h|nh)>|middle",
    inputs=r"<(n?in|ni|nx|inp|inputs?|indim|from|prev|x|src)>|^(n_)?features$|输入",
    outputs=r"<(n?out|no|ny|outputs?|outdim|to|next|y|units?|neurons?|nodes|class\w*|dst)>|输出",
    optimizer_state=r"veloc|moment|cache|<(v|m|s|vw|vb|mw|mb|sq|rms|adam|old|prev|best|init\w*)>",
    gradient=r"grad|delta|nabla|diff|<(d|g)>|<d(w|b|ld|ed|weight|bias)|<g(w|b)>|梯度",
)


@lru_cache(4096)
def spelt(name: str) -> str:
    """`dLdW` becomes `d_ld_w`, and `LeakyReLU` becomes `leaky_re_lu`."""
    return "_".join(_WORD.findall(name)).lower()


@lru_cache(4096)
def layers_named(name: str) -> frozenset[str]:
    """The layers that a name mentions; `other` is one that we do not check, and `loss` any loss."""
    rest, found = spelt(name), set()
    for layer, pattern in _LAYERS.items():
        rest, count = pattern.subn("_", rest)
        if count:
            found.add(layer)
    return frozenset(found - {"loss"} if len(found) > 1 and found & set(list(_LAYERS)[:3]) else found)


@lru_cache(4096)
def stage(name: str) -> str:
    """What a function is for, or "" if its name does not say."""
    if name[:1] == "d" and any(pattern.match(spelt(name[1:])) for pattern in _LAYERS.values()):
        return "derivative"  # as in `dtanh`
    return next((stage for stage, pattern in _STAGES.items() if pattern.search(spelt(name))), "")


def gives_both(name: str) -> bool:
    """As `loss_and_gradient` does."""
    return bool({"and", "with"} & set(spelt(name).split("_"))) and stage(name) == "derivative"


@lru_cache(8192)
def suggests(name: str, role: str) -> bool:
    """A role may end in a layer's number, as `weight2` does; then the name must end in it too."""
    base = role.rstrip("0123456789")
    return base in _ROLES and bool(_ROLES[base].search(spelt(name))) and name.endswith(role[len(base) :])
