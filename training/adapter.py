"""Trains the adapter: a low-rank change to every linear layer of MiniLM.

After it, the cosine of two entries says whether they do one job, not whether they share a topic.
"""

import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from torch.nn import functional

from skillmerge.embed import minilm
from skillmerge.embed.hub import model_file

BASE = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 48
RANK = 16
EPOCHS = 2
RATE = 1.5e-3
TEXTS_PER_STEP = 28
TEXTS_PER_PIECE = 14
# Log odds of one job are SCALE * (cosine - MIDPOINT).
SCALE, MIDPOINT = 10.0, 0.6
# A step's unrelated texts, all together, count as much as this share of its labelled pairs.
STRANGERS = 0.3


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


def adapted_model(weights=None):
    """MiniLM with these adapter weights, or with new ones that change nothing yet."""
    model = SentenceTransformer(BASE, device="cpu").requires_grad_(False).eval()
    model.max_seq_length = MAX_TOKENS
    layers = model[0].auto_model.encoder
    for name, layer in list(layers.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            layers.set_submodule(name, Adapted(layer))
    for name, parameter in _trained(model).items() if weights else ():
        parameter.data = torch.from_numpy(weights[name].astype(np.float32))
    return model


def train(targets, seed):
    """Adapter weights by name, from the chance of one job for each pair of texts."""
    torch.manual_seed(seed)
    chance = random.Random(seed)
    model = adapted_model()
    partners = defaultdict(dict)
    for (one, other), target in targets.items():
        partners[one][other] = partners[other][one] = target
    steps = [step for _ in range(EPOCHS) for step in _steps(partners, chance)]
    optimizer = torch.optim.AdamW(_trained(model).values(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / 15, 1 - done / len(steps))
    )
    for pieces in steps:
        _loss(model, pieces, partners).backward()
        torch.nn.utils.clip_grad_norm_(_trained(model).values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return {name: p.detach().numpy().astype(np.float16) for name, p in _trained(model).items()}


def export(weights, file):
    """Write the weights as `MiniLM` reads them: by place in the ONNX file, in its int8 steps."""
    content = model_file(minilm.REPOSITORY, minilm.REVISION, minilm.WEIGHTS).read_bytes()
    graph = onnx.load_from_string(content).graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    changes = {"max_tokens": MAX_TOKENS}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            layer = ".".join(node.name.split("/")[2:-1])
            offset = content.index(tensors[node.input[1]].raw_data)
            steps = onnx.numpy_helper.to_array(tensors[node.input[1].replace("quantized", "scale")])
            changes[f"{offset}.down"] = weights[f"{layer}.down"]
            changes[f"{offset}.up"] = (weights[f"{layer}.up"] / steps).astype(np.float16)
    np.savez(file, **changes)


def _trained(model):
    layers = model[0].auto_model.encoder
    return {name: p for name, p in layers.named_parameters() if p.requires_grad}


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
