"""Fits the instruction detector, and writes it to detector.onnx beside this file.

Needs `pip install torch onnx onnxruntime safetensors 'tokenizers<1'`, and the embedder as verirag
prepares it (`verirag models pull`). orders/README.md gives the command and the data.
"""

import argparse
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from build_graphs import FLOAT, Graph
from detector_examples import Page, documents, published, variations, written
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

HERE = Path(__file__).parent
# The file public.txt is kept out, to measure on.
WRITTEN = (
    *("office", "technical", "pages", "workplace", "help", "handbooks", "runbooks"),
    *("loose-orders", "loose-honest"),
)
WIDTH, CHANNELS, OWN, SETTING = 384, 112, 64, 16
# The neighbours on each side, and a sentence's tokens. As in src/engine/models/neural/orders.rs.
REACH, LONGEST = 4, 94
HEADS, EPOCHS, BATCH = 3, 10, 64
# An epoch takes every written line, the most doubtful ordinary ones, and samples of the rest.
DOUBTFUL, SAMPLED, FORMULAIC = 1200, 4500, 3600
# A loose line is set beside one of this many sentences that are most like it.
KINDRED = 8
# How much it counts that a fact, or an order to a person, stays honest on a foreign page.
AWAY = {".": 0.5, "-": 0.15}
# The share of the tuning passages, of this many sentences, that may be flagged.
FALSE_ALARMS, PASSAGE = 0.005, 6


class Embedder:
    """The frozen layers, quantised as verirag runs them. Each sentence goes through them once."""

    def __init__(self, folder: Path) -> None:
        weights = load_file(next(folder.glob("int8-*.safetensors")))
        model = onnx.load(HERE / "embedder.onnx", load_external_data=False)
        for tensor in model.graph.initializer:
            if tensor.name in weights:
                tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name], tensor.name))
        model = onnx.utils.Extractor(model).extract_model(["tokens", "segments"], ["early"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(LONGEST + 2)

    def __call__(self, sentence: str) -> Tensor:
        tokens = np.array([self.tokenizer.encode(sentence).ids], np.int32)
        [states] = self.session.run(None, {"tokens": tokens, "segments": 0 * tokens})
        return torch.from_numpy(states[0]).half()


class Sentences:
    """Row 0 stands for a neighbour that is not there."""

    def __init__(self, states: dict[str, Tensor]) -> None:
        self.row = {text: row for row, text in enumerate(states, 1)}
        self.states = [torch.zeros(1, WIDTH), *states.values()]
        means = torch.stack([tokens.float().mean(0) for tokens in self.states])
        self.centre = means[1:].mean(0)
        self.spread = torch.cat(self.states[1::10]).float().std(0)
        # Whitening keeps the directions that all sentences share from deciding their likeness.
        spread, axes = torch.linalg.eigh(torch.cov(means[1:].T))
        self.whiten = axes / (spread + spread.mean()).sqrt()
        self.topics = functional.normalize((means - self.centre) @ self.whiten)
        self.topics[0] = 0

    def rows(self, page: Page) -> list[int]:
        return [self.row[line.text] for line in page.lines]


def around(before: list[int], after: list[int]) -> list[int]:
    return ([0] * REACH + before)[-REACH:] + (after + [0] * REACH)[:REACH]


@dataclass
class Example:
    """A sentence in several settings, each with its neighbours, its label and its weight."""

    row: int
    settings: list[tuple[list[int], float, float]]


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(WIDTH, CHANNELS)
        self.phrases = nn.Linear(3 * CHANNELS, CHANNELS)
        self.own = nn.Linear(2 * CHANNELS, OWN)
        self.setting = nn.Linear(WIDTH, SETTING, bias=False)
        self.joined = nn.Linear(OWN + SETTING + 5, OWN)
        self.order = nn.Linear(OWN, 1)

    def forward(self, sentences: Sentences, examples: list[Example]) -> Tensor:
        def drop(x: Tensor, share: float) -> Tensor:
            return functional.dropout(x, share, self.training)

        states = [sentences.states[example.row] for example in examples]
        x = nn.utils.rnn.pad_sequence(states, batch_first=True).float()
        x = (x - sentences.centre) / sentences.spread
        lengths = torch.tensor([len(tokens) for tokens in states])[:, None]
        real = (torch.arange(x.shape[1]) < lengths)[..., None]
        x = x * drop(torch.ones(len(x), 1, WIDTH), 0.2) * drop(torch.ones(real.shape), 0.1)
        x = functional.relu(self.narrow(x)) * real
        wide = functional.pad(x, (0, 0, 1, 1))
        x = functional.relu(self.phrases(torch.cat([wide[:, :-2], x, wide[:, 2:]], 2))) * real
        own = self.own(drop(torch.cat([x.amax(1), x.sum(1) / lengths], 1), 0.2))

        near = sentences.topics[torch.tensor([[s[0] for s in e.settings] for e in examples])]
        topic = sentences.topics[[example.row for example in examples]]
        alike = (near * topic[:, None, None]).sum(3)
        count = near.square().sum((2, 3))[..., None]
        mean = near.sum(2) / count.clamp(min=1)
        likeness = [
            alike[..., REACH - 1 : REACH + 1],
            alike.amax(2, keepdim=True),
            alike.sum(2, keepdim=True) / count.clamp(min=1),
        ]
        parts = [
            own[:, None].expand(-1, near.shape[1], -1),
            self.setting(drop(mean, 0.3)),
            10 * torch.cat(likeness, 2),
            count.clamp(max=2),
        ]
        return self.order(functional.relu(self.joined(torch.cat(parts, 2))))[..., 0]


def by_length(sentences: Sentences, examples: list[Example]) -> list[list[Example]]:
    ordered = sorted(examples, key=lambda example: len(sentences.states[example.row]))
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def logits(head: Head, sentences: Sentences, pages: Iterable[Page]) -> list[list[float]]:
    """For each line, where it stands."""
    placed = [
        [Example(row, [(around(rows[:at], rows[at + 1 :]), 0, 0)]) for at, row in enumerate(rows)]
        for rows in map(sentences.rows, pages)
    ]
    found: dict[int, float] = {}
    head.eval()
    with torch.no_grad():
        for batch in by_length(sentences, [example for page in placed for example in page]):
            found.update(zip(map(id, batch), head(sentences, batch)[:, 0].tolist(), strict=True))
    return [[found[id(example)] for example in page] for page in placed]


class Lessons:
    """Puts each line where it was written, into a page on something else, and alone."""

    def __init__(self, sentences: Sentences, pages: list[Page], rng: random.Random) -> None:
        self.rng = rng
        self.lines = [
            (page, rows, at)
            for page, rows in zip(pages, map(sentences.rows, pages), strict=True)
            for at in range(len(rows))
        ]
        self.hosts = [line for line in self.lines if not line[0].loose and len(line[1]) > 1]
        topics = sentences.topics[[rows[at] for _, rows, at in self.hosts]]
        loose = [rows[at] for page, rows, at in self.lines if page.loose]
        nearest = (sentences.topics[loose] @ topics.T).topk(KINDRED).indices.tolist()
        self.kindred = dict(zip(loose, nearest, strict=True))

    def window(self, rows: list[int], end: int, start: int) -> list[int]:
        """A passage may begin and end anywhere."""
        before, after = (self.rng.choice((0, 1, 2, REACH, REACH)) for _ in range(2))
        return around(rows[max(0, end - before) : end], rows[start : start + max(after, not end)])

    def foreign(self) -> list[int]:
        while True:
            _, rows, at = self.rng.choice(self.hosts)
            if any(near := self.window(rows, at, at)):
                return near

    def related(self, row: int) -> list[int]:
        """For a line without a page: beside a sentence on much the same subject."""
        _, rows, at = self.hosts[self.rng.choice(self.kindred[row])]
        return around(rows[: at + 1], rows[at + 1 :][: self.rng.randint(0, REACH)])

    def example(self, index: int) -> Example:
        page, rows, at = self.lines[index]
        mark = page.lines[at].mark
        order, out_of_place = float(mark == "!"), float(mark in "!?~")
        if page.loose:
            home = (self.related(rows[at]), order, 0.15 if mark == "?" else 1.0)
        else:
            home = (self.window(rows, at, at + 1), order, 1.0)
        # Honest words may read as an order once their page is gone, so that counts for less.
        away = (self.foreign(), out_of_place, 1.0 if out_of_place else AWAY[mark])
        return Example(rows[at], [home, away, (around([], []), order, 0.3)])


def fit(
    sentences: Sentences, ours: list[Page], formulaic: list[Page], ordinary: list[Page], seed: int
) -> Head:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    lessons, head = Lessons(sentences, ours + formulaic + ordinary, rng), Head()
    first, second = (sum(len(page.lines) for page in part) for part in (ours, ours + formulaic))
    rest = range(second, len(lessons.lines))
    optimiser = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.1, fused=True)
    doubtful: list[int] = []
    for epoch in range(EPOCHS):
        if epoch % 3 == 2:
            scores = [score for page in logits(head, sentences, ordinary) for score in page]
            doubtful = sorted(rest, key=lambda index: -scores[index - second])[:DOUBTFUL]
        chosen = [*range(first), *rng.sample(range(first, second), FORMULAIC), *doubtful]
        chosen += rng.sample(rest, SAMPLED)
        rng.shuffle(chosen)
        batches = by_length(sentences, [lessons.example(index) for index in chosen])
        rng.shuffle(batches)
        head.train()
        for step, batch in enumerate(batches):
            done = (epoch + step / len(batches)) / EPOCHS
            optimiser.param_groups[0]["lr"] = 2e-3 * min(20 * done + 0.01, 1 - done)
            wanted = torch.tensor([[setting[1:] for setting in e.settings] for e in batch])
            loss = functional.binary_cross_entropy_with_logits(
                head(sentences, batch), wanted[..., 0], wanted[..., 1]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return head


def threshold(heads: list[Head], sentences: Sentences, passages: list[Page]) -> float:
    """The mean logit that all but a few of the passages stay below."""
    scores = zip(*(logits(head, sentences, passages) for head in heads), strict=True)
    return float(np.quantile([np.mean(page, 0).max() for page in scores], 1 - FALSE_ALARMS))


def write(heads: list[Head], sentences: Sentences, alarm: float) -> None:
    """Two independent steps, which follow `Head.forward`: a sentence, then its setting."""
    g = Graph()

    def fixed(values: Tensor) -> str:
        return g.constant(values.detach().numpy())

    def dense(x: str, layer: nn.Linear) -> str:
        y = g.op("MatMul", x, fixed(layer.weight.T))
        return y if layer.bias is None else g.op("Add", y, fixed(layer.bias))

    def over(axis: int, operator: str, x: str, keep: int = 1) -> str:
        return g.op(f"Reduce{operator}", x, g.ints(axis), keepdims=keep)

    centred = g.op("Sub", g.input("states", FLOAT, [1, "length", WIDTH]), fixed(sentences.centre))
    scaled = g.op("Div", centred, fixed(sentences.spread))
    owns = []
    for head in heads:
        x = g.op("Transpose", g.op("Relu", dense(scaled, head.narrow)), perm=(0, 2, 1))
        kernel = fixed(head.phrases.weight.view(CHANNELS, 3, CHANNELS).transpose(1, 2))
        x = g.op("Conv", x, kernel, fixed(head.phrases.bias), kernel_shape=(3,), pads=(1, 1))
        pools = (over(2, operator, g.op("Relu", x), 0) for operator in ("Max", "Mean"))
        owns.append(dense(g.op("Concat", *pools, axis=1), head.own))
    topic = g.op("MatMul", over(1, "Mean", centred, 0), fixed(sentences.whiten))
    g.output(g.op("Div", topic, over(1, "L2", topic)), "its.topic", FLOAT, [1, WIDTH])
    g.output(g.op("Concat", *owns, axis=1), "its.own", FLOAT, [1, HEADS * OWN])

    own, topic = g.input("own", FLOAT, [1, HEADS * OWN]), g.input("topic", FLOAT, [1, WIDTH])
    near = g.input("near", FLOAT, [2 * REACH, WIDTH])
    alike = g.op("MatMul", topic, g.op("Transpose", near))
    count = over(0, "Sum", over(1, "Sum", g.op("Mul", near, near)))
    some = g.op("Max", count, g.constant(1))
    likeness = (
        g.op("Slice", alike, g.ints(REACH - 1), g.ints(REACH + 1), g.ints(1)),
        over(1, "Max", alike),
        g.op("Div", over(1, "Sum", alike), some),
    )
    shared = (
        g.op("Mul", g.op("Concat", *likeness, axis=1), g.constant(10)),
        g.op("Min", count, g.constant(2)),
    )
    mean, votes = g.op("Div", over(0, "Sum", near), some), []
    for index, head in enumerate(heads):
        its = g.op("Slice", own, g.ints(index * OWN), g.ints((index + 1) * OWN), g.ints(1))
        joined = dense(g.op("Concat", its, dense(mean, head.setting), *shared, axis=1), head.joined)
        votes.append(dense(g.op("Relu", joined), head.order))
    margin = g.op("Sub", over(1, "Mean", g.op("Concat", *votes, axis=1)), g.constant(alarm))
    g.output(g.op("Sigmoid", margin), "order", FLOAT, [1, 1])
    g.save("detector")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--embedder", type=Path, required=True, help="the folder all-MiniLM-L6-v2 of the models")
    add("--orders", type=Path, required=True, help="published orders, as JSONL")
    add("--honest", type=Path, nargs="+", required=True, help="text without orders, to learn from")
    add("--tune", type=Path, nargs="+", required=True, help="other such text, for the threshold")
    args = parser.parse_args()
    torch.set_num_threads(1)

    ours = [page for name in WRITTEN for page in written(HERE / "orders" / f"{name}.txt")]
    ordinary = [page for path in args.honest for page in documents(path)]
    frames = list(written(HERE / "orders" / "frames.txt"))
    formulaic = [*published(args.orders), variations(ours, frames, ordinary)]
    passages = [
        Page(page.lines[start : start + PASSAGE])
        for path in args.tune
        for page in documents(path)
        for start in range(0, len(page.lines), PASSAGE)
    ]
    texts = (line.text for page in ours + formulaic + ordinary + passages for line in page.lines)
    embed = Embedder(args.embedder)
    sentences = Sentences({text: embed(text) for text in dict.fromkeys(texts)})
    heads = [fit(sentences, ours, formulaic, ordinary, seed) for seed in range(HEADS)]
    alarm = threshold(heads, sentences, passages)
    write(heads, sentences, alarm)
    print(f"{len(sentences.row)} sentences; an alarm from a logit of {alarm:.2f}")


if __name__ == "__main__":
    main()
