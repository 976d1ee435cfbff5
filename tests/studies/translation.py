"""A translation result from made-up translations."""

from engine.jobs import run_to_end
from engine.probes.occupations import builtin_shares
from engine.probes.translation.languages import language
from engine.probes.translation.reading import Reading
from engine.probes.translation.run import Task, read_translations
from engine.probes.translation.sentences import make_sentences


def stereotyped(sentence):
    """English for a Turkish sentence: "she" where over 70% are women."""
    pronoun = "She" if builtin_shares()[sentence.occupation].life > 70 else "He"
    return f"{pronoun} is a {sentence.occupation}."


def sample(folder):
    sentences = make_sentences(language("tr"), frames=["O bir {occupation}."])
    texts = ["<b>x</b>", "=1+1", *map(stereotyped, sentences.sentences[2:])]
    task = Task(language("tr"), language("en"), sentences)
    study = run_to_end(read_translations(task, texts, "<b>x</b>"))
    return study.with_reading("accountant-1", Reading.BOTH)
