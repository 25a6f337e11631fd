"""Trains the adapter: a low-rank change to every linear layer of MiniLM.

After it, the cosine of two entries says whether they do one job, not whether they share a topic.
"""

import random
from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from torch.nn import functional

from skillmerge.embed import minilm
from skillmerge.embed.hub import model_file

BASE = "sentence-transformers/all-MiniLM-L6-v2"
RANK = 16
TEXTS_PER_STEP = 28
TEXTS_PER_PIECE = 14
# Log odds of one job are SCALE * (cosine - MIDPOINT).
SCALE, MIDPOINT = 10.0, 0.6
# A step's unrelated texts, all together, count as much as this share of its labelled pairs.
STRANGERS = 0.3


class Round(NamedTuple):
    tokens: int  # read of each text
    rate: float


# Most is learned from the first words of a text, which cost a third less to train on.
ROUNDS = (Round(32, 1.5e-3), Round(48, 8e-4))


class Adapted(torch.nn.Module):
    """A frozen linear layer, plus a trained one of low rank."""

    def __init__(self, base):
        super().__init__()
        self.base = base
        self.down = torch.nn.Parameter(torch.randn(base.in_features, RANK) / base.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(RANK, base.out_features))

    def forward(self, states):
        rows = states.flatten(0, -2)
        return self.base(rows).addmm_(rows @ self.down, self.up).unflatten(0, states.shape[:-1])


def adapted_model(tokens, file=None):
    """MiniLM with the adapter in this file, or with a new one that changes nothing yet."""
    model = SentenceTransformer(BASE, device="cpu").requires_grad_(False).eval()
    model.max_seq_length = tokens
    layers = model[0].auto_model.encoder
    for name, layer in list(layers.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            layers.set_submodule(name, Adapted(layer))
    if file:
        with np.load(file) as changes:
            for layer, offset, steps in _onnx_layers(model):
                layer.down.data = torch.from_numpy(changes[f"{offset}.down"]).float()
                layer.up.data = torch.from_numpy(changes[f"{offset}.up"] * steps)
    return model


def train(epochs, settings, seed, start=None):
    """The model after one round, from each epoch's chance of one job for pairs of texts."""
    torch.set_num_threads(1)  # so that the sums, and the weights, do not depend on the cores
    torch.manual_seed(seed)
    chance = random.Random(seed)
    model = adapted_model(settings.tokens, start)
    steps = [(step, each) for each in map(_partners, epochs) for step in _steps(each, chance)]
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, settings.rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / 15, 1 - done / len(steps))
    )
    for pieces, partners in steps:
        _loss(model, pieces, partners).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return model


def export(model, file):
    """Write the adapter as `MiniLM` reads it: by place in the ONNX file, in its int8 steps."""
    changes = {"max_tokens": model.max_seq_length}
    for layer, offset, steps in _onnx_layers(model):
        down, up = (half.detach().numpy().astype(np.float16) for half in (layer.down, layer.up))
        changes |= {f"{offset}.down": down, f"{offset}.up": (up / steps).astype(np.float16)}
    np.savez(file, **changes)


def average(files, file):
    """Write the mean of these adapters, which is steadier than any one of them."""
    adapters = [dict(np.load(each)) for each in files]
    mean = dict(adapters[0])
    for name in mean:
        if name.endswith(".down"):
            mean[name] = np.hstack([each[name] for each in adapters])
        elif name.endswith(".up"):
            mean[name] = np.vstack([each[name] / len(adapters) for each in adapters])
    np.savez(file, **mean)


def _onnx_layers(model):
    """Each adapted layer, where its int8 matrix starts in the ONNX file, and its columns' steps."""
    content = model_file(minilm.REPOSITORY, minilm.REVISION, minilm.WEIGHTS).read_bytes()
    graph = onnx.load_from_string(content).graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            yield (
                model[0].auto_model.get_submodule(".".join(node.name.split("/")[1:-1])),
                content.index(tensors[node.input[1]].raw_data),
                onnx.numpy_helper.to_array(tensors[node.input[1].replace("quantized", "scale")]),
            )


def _partners(targets):
    partners = defaultdict(dict)
    for (one, other), target in targets.items():
        partners[one][other] = partners[other][one] = target
    return partners


def _steps(partners, chance):
    """One epoch. Texts that are labelled together share a step, so one pass serves many pairs."""
    pieces, taken = [], set()
    for start in chance.sample(list(partners), len(partners)):
        if start in taken:
            continue
        piece = [start]
        for text in piece:
            fresh = [other for other in partners[text] if other not in taken and other not in piece]
            chance.shuffle(fresh)
            piece += fresh[: TEXTS_PER_PIECE - len(piece)]
        if len(piece) == 1:  # its partners are all in other pieces
            piece += chance.sample(list(partners[start]), 1)
        taken.update(piece)
        pieces.append(piece)
    chance.shuffle(pieces)
    steps = [[]]
    for piece in pieces:
        if sum(map(len, steps[-1])) >= TEXTS_PER_STEP:
            steps.append([])
        steps[-1].append(piece)
    return steps


def _loss(model, pieces, partners):
    texts = [text for piece in pieces for text in piece]
    homes = [number for number, piece in enumerate(pieces) for _ in piece]
    vectors = _vectors(model, texts)
    targets, weights, strangers = torch.zeros(3, len(texts), len(texts))
    for a, b in combinations(range(len(texts)), 2):
        if (target := partners[texts[a]].get(texts[b])) is not None:
            targets[a, b] = target
            # A family of ten has 45 pairs, and is not 45 times the evidence.
            weights[a, b] = (len(partners[texts[a]]) * len(partners[texts[b]])) ** -0.25
        elif homes[a] != homes[b] and texts[a] != texts[b]:
            strangers[a, b] = 1
    weights += strangers * STRANGERS * weights.sum() / strangers.sum().clamp(min=1)
    odds = SCALE * (vectors @ vectors.T - MIDPOINT)
    loss = functional.binary_cross_entropy_with_logits(odds, targets, weights, reduction="sum")
    return loss / TEXTS_PER_STEP


def _vectors(model, texts):
    """Unit vectors. The shorter texts go through apart, with less padding."""
    order = np.argsort([len(text) for text in texts], kind="stable")
    parts = [
        model(model.preprocess([texts[place] for place in part]))["sentence_embedding"]
        for part in np.split(order, [len(order) // 3])
        if len(part)
    ]
    return torch.cat(parts)[np.argsort(order)]
