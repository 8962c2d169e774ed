"""Seeded texts for the loop detector: fresh words, shuffles and gibberish."""

import json
from random import Random

LATIN = "etaoinshrdlucmfw"


def words(count, seed=0, letters=LATIN):
    """Sentences that never repeat."""
    random = Random(seed)
    made = ("".join(random.choices(letters, k=random.randint(2, 8))) for _ in range(count))
    return "".join(word + (". " if index % 12 == 11 else " ") for index, word in enumerate(made))


def shuffled(pieces, count, joiner="", seed=0):
    return joiner.join(Random(seed).choices(pieces, k=count))


def long_words(count, seed=0, letters=LATIN):
    random = Random(seed)
    return ["".join(random.choices(letters, k=random.randint(5, 11))) for _ in range(count)]


def gibberish(count, seed=0):
    """Tokens drawn at random from a vocabulary of many languages, as a model gives at a very high temperature."""
    random = Random(seed)
    scripts = [LATIN] * 10 + ["абвгдеиклмнопрст"] * 2 + ["的是港税率话中国人大", "가나다라의는을", "ابتدرسلمن", "กขคงจชดต", "();_=>.\n"]  # fmt: skip
    tokens = ("".join(random.choices(random.choice(scripts), k=random.randint(2, 6))) for _ in range(count))
    return "".join(random.choice(["", " "]) + token for token in tokens)


def write(content, name="file.txt"):
    """The arguments of a call that writes a file."""
    return json.dumps({"file_path": name, "content": content}, ensure_ascii=False)
