import itertools
import math
import random
import unicodedata
from collections import Counter

import pytest

from dashreply import Engine
from dashreply.bundle.reader import Sections, read_bundle
from dashreply.bundle.tables import pack_tables
from dashreply.refinement.hmm import FIRST, SpacingHmm
from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.refiner import Refiner
from dashreply.refinement.rules import LetterRules, Rule, Trie
from dashreply.refinement.typo_candidates import ProposalGenerator, extract_rewrite
from dashreply_export.formats.writing import pack_bundle, read_models
from dashreply_training.cli import main
from dashreply_training.models.refinement import korean
from dashreply_training.models.refinement.alignment import align_pair
from dashreply_training.models.refinement.fitting import fit_refiner
from dashreply_training.models.refinement.hmm import fit_hmm
from dashreply_training.models.refinement.language import Pair
from dashreply_training.models.refinement.letter_rules import extract_rules, pack_letter_rules
from dashreply_training.models.refinement.sources import load_language
from dashreply_training.models.refinement.typos import pack_generator

GERMAN = [
    ("ich hab keine Zeit", "ich habe keine Zeit"),
    ("vllt komm ich morgen", "vielleicht komme ich morgen"),
    ("wir gehn nach Hause", "wir gehen nach Hause"),
    ("wir sehn uns morgen", "wir sehen uns morgen"),
    ("wir stehn im Stau", "wir stehen im Stau"),
    ("wir drehen um", "wir drehen um"),
    ("ich komme gleich", "ich komme gleich"),
]
KOREAN = [
    f"{subject} {location} {predicate}"
    for subject in ("나는", "친구가", "동생이", "선생님은")
    for location in ("집에서", "학교에서", "식당에서", "공원에서")
    for predicate in ("밥을 먹어요", "책을 읽어요", "음악을 들어요", "물을 마셔요", "사진을 찍어요")
]


def write_pairs(path, pairs):
    path.write_text("".join(f"{raw}\t{clean}\n" for raw, clean in [("raw", "clean"), *pairs]), "utf-8")
    return str(path)


def train_engine(directory, *options):
    assert main(["refiner", *options, "--out", str(directory / "models")]) == 0
    (directory / "own.bundle").write_bytes(pack_bundle(read_models(directory / "models")))
    return Engine.load(directory / "own.bundle")


@pytest.mark.parametrize(
    ("raw", "clean", "partial"),
    [
        ("lemme c", "let me see", "lem me c"),
        ("see u tomor row!", "See you tomorrow.", "see u tomorrow!"),
        ("callme l8r", "call me later", "call me l8r"),
        ("idk lah", "I don't know", "idk lah"),
        ("밥을머거요", "밥을 먹어요", "밥을 머거요"),
    ],
)
def test_partial_form_has_clean_spacing_and_raw_spelling(raw, clean, partial):
    assert align_pair(raw, clean).partial == partial


@pytest.mark.parametrize("context", ["ab", "ba", "aa", "cb"])
def test_hmm_probabilities_sum_to_one(context):
    hmm = SpacingHmm(fit_hmm([["ab", "abc", "c"], ["ba", "cab", "ab"]] * 3, min_count=1))
    for state in range(4):
        total = sum(
            math.exp(-factor) for letter in "abc?" for factor in hmm.compute_factors(context + letter)[2][state]
        )
        assert total == pytest.approx(1, abs=0.12)  # costs are rounded to tenths


def test_viterbi_matches_exhaustive_search():
    hmm = SpacingHmm(fit_hmm([["ab", "abc", "c"], ["ba", "cab", "ab"]], min_count=1))

    def compute_cost(tags):
        state, total = FIRST, 0
        for factor, tag in zip(hmm.compute_factors("cababc"), tags):
            state, total = (state << 1 | tag) & 3, total + factor[state][tag]
        return total

    assert hmm.compute_viterbi_cost("cababc") == pytest.approx(
        min(compute_cost([*tags, 1]) for tags in itertools.product((0, 1), repeat=5))
    )


@pytest.mark.parametrize(
    ("correct_words", "rule"),
    [([], Rule("n", "", "", "g")), (["ban", "ran", "han"], Rule("in", "", "", "g"))],
)
def test_extract_rules_selects_shortest_precise_context(correct_words, rule):
    errors = [(word, word + "g") for word in ("goin", "seein", "tryin", "walkin")]
    words = {*correct_words, *(word + "g" for word in correct_words), *(correct for _, correct in errors)}
    assert extract_rules(errors, correct_words, words.__contains__, min_precision=0.75) == [rule]


def test_corrections_are_ordered_by_match_length():
    rules = LetterRules(pack_letter_rules([Rule("", "z", " ", "s"), Rule("co", "z", " ", "ld")]))
    assert list(rules.generate_corrections("coz")) == [["cold"], ["cos"]]


def test_korean_errors_include_phonetic_spellings():
    misspellings = {
        korean.misspell_word(word, random.Random(seed)) for word in ("먹어요", "같이", "돼요") for seed in range(60)
    }
    assert {"머거요", "가치", "되요"} <= misspellings


def test_german_refiner_has_no_english_rules(tmp_path):
    engine = train_engine(tmp_path, "--pairs", write_pairs(tmp_path / "de.tsv", GERMAN), "--language", "de")
    assert engine.refine("Vllt hab ich Zeit") == "Vielleicht habe ich Zeit"
    assert engine.refine("wir drehn um") == "wir drehen um"  # by a rule: the pairs never misspell it
    assert engine.refine("thx, c u l8r") == "thx, c u l8r"
    built_in_sections = {name for name in read_bundle().sections if name.startswith("refiner")}
    assert {path.name for path in (tmp_path / "models").iterdir()} == built_in_sections


@pytest.mark.parametrize(
    ("abbreviation", "expansion"),
    [
        ("lol", "laughing out loud"),
        ("hdgdl", "hab dich ganz doll lieb"),
        ("bd", "bis dann und mach es gut mein Freund"),
        ("xo", "viele Küsse von mir"),
    ],
)
def test_long_expansion_is_learnt_whole(tmp_path, abbreviation, expansion):
    pairs = [(f"{raw} {abbreviation}", f"{clean} {expansion}") for raw, clean in GERMAN]
    pairs += [(f"{abbreviation} {raw}", f"{expansion} {clean}") for raw, clean in GERMAN]
    engine = train_engine(tmp_path, "--pairs", write_pairs(tmp_path / "de.tsv", pairs), "--language", "de")
    assert engine.refine(f"wir {abbreviation} gleich") == f"wir {expansion} gleich"


@pytest.fixture(scope="module")
def typo_sections():
    """A refiner trained on invented words, each of which is misspelt at most once."""
    rng = random.Random(0)
    words = ["".join(rng.choice("bdfglmnprst") + rng.choice("aeiou") for _ in range(4)) for _ in range(900)]
    pairs = [Pair(f"wir sehen {word}", f"wir sehen {word}") for word in words[:300]]
    pairs += [Pair(f"wir sehen {word[:2]}{word[3]}{word[2]}{word[4:]}", f"wir sehen {word}") for word in words[300:600]]
    rng.shuffle(pairs)
    text = [*words[300:600], "wir sehen morgen das Fahrrad im Garten", "wir fahren gleich"]
    return Sections().with_sections(fit_refiner(load_language("de", 0), pairs, text, 0))


def test_typo_corrector_generalises_to_unseen_misspellings(typo_sections):
    assert Refiner(typo_sections).refine("wir sehen mogren") == "wir sehen morgen"
    assert Refiner(typo_sections).refine("wir sehen kowalczyk") == "wir sehen kowalczyk"


def test_refiner_loads_without_typo_tables(typo_sections):
    tables = {name: table for name, table in typo_sections.tables("refiner_context").items() if "typo" not in name}
    refiner = Refiner(typo_sections.with_sections({"refiner_context.msgpack": pack_tables(tables)}))
    assert refiner.refine("wir sehen mogren") == "wir sehen mogren"


def test_typo_proposals_exclude_profanities():
    sections = read_bundle().sections
    tables = pack_generator(Counter(["shirt", "shit"]), [], load_language("en", 0))
    rules, model = Trie(sections.tables("refiner_rules"), "words"), LanguageModel(sections.tables("refiner_words"))
    proposals = {proposal.text for proposal in ProposalGenerator(tables, rules, model).generate_proposals("shitr")}
    assert "shirt" in proposals and "shit" not in proposals


@pytest.mark.parametrize(
    ("token", "replacement", "rewrite"),
    [("kzit", "ik zit", ("^k", "^ik ")), ("hebbe", "hebben", ("e$", "en$")), ("fone", "phone", ("^f", "^ph"))],
)
def test_extract_rewrite(token, replacement, rewrite):
    assert extract_rewrite(token, replacement) == rewrite


def test_decomposed_accents_are_equivalent_to_composed_ones(tmp_path):
    pairs = [("déso", "désolé"), ("à tte", "à toute")]
    decomposed = [[unicodedata.normalize("NFD", text) for text in pair] for pair in pairs]
    engine = train_engine(tmp_path, "--pairs", write_pairs(tmp_path / "fr.tsv", decomposed), "--language", "fr")
    assert engine.refine("déso") == engine.refine(decomposed[0][0]) == "désolé"


def test_spoken_form_adds_no_english_words_in_another_language(tmp_path):
    engine = train_engine(tmp_path, "--pairs", write_pairs(tmp_path / "de.tsv", GERMAN), "--language", "de")
    assert engine.refine("*vllt* 👍👍👎 Tom & Jan 048213", spoken=True) == "vielleicht 👍👎 Tom ＆ Jan 0 4 8 2 1 3"


def test_training_is_deterministic(tmp_path):
    pairs = write_pairs(tmp_path / "de.tsv", GERMAN)
    for name in "ab":
        assert main(["refiner", "--pairs", pairs, "--language", "de", "--out", str(tmp_path / name)]) == 0
    assert read_models(tmp_path / "a") == read_models(tmp_path / "b")


@pytest.fixture(scope="module")
def korean_engine(tmp_path_factory):
    directory = tmp_path_factory.mktemp("korean")
    (directory / "ko.txt").write_text("\n".join(KOREAN * 3), "utf-8")
    return train_engine(directory, "--text", str(directory / "ko.txt"), "--language", "ko")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("나는 집에서밥을 먹어요.", "나는 집에서 밥을 먹어요."),
        ("친구가학교에서책을읽어요", "친구가 학교에서 책을 읽어요"),
        ("동생이 공원 에서 물을 마셔요", "동생이 공원에서 물을 마셔요"),
        (unicodedata.normalize("NFD", "나는 집에서밥을 먹어요"), "나는 집에서 밥을 먹어요"),
        ("나는 집에서 채글 읽어요", "나는 집에서 책을 읽어요"),
        ("see you at thestation 5:30", "see you at thestation 5:30"),
    ],
)
def test_korean_refiner_trains_on_clean_text_only(korean_engine, message, expected):
    assert korean_engine.refine(message) == expected


def test_english_pairs_extend_built_in_rules_except_profanities(tmp_path):
    pairs = [("c u at the dpo", "see you at the depot"), *[("wtf is that", "what the fuck is that")] * 3]
    train_engine(tmp_path, "--pairs", write_pairs(tmp_path / "en.tsv", pairs))
    refiner = Refiner(read_models(tmp_path / "models"))
    assert refiner.refine("lemme c, im at the dpo") == "let me see, I'm at the depot"
    assert refiner.refine("wtf is that") == "wtf is that"
    assert refiner.refine("table for 2 near the aquarium") == "table for 2 near the aquarium"


def test_phase_table_reports_each_phase_and_baseline(tmp_path, capsys):
    pairs = write_pairs(tmp_path / "de.tsv", GERMAN)
    train_engine(tmp_path, "--pairs", pairs, "--language", "de")
    test = write_pairs(
        tmp_path / "test.tsv", [("ichkomme gleich", "ich komme gleich"), ("wir drehn um", "wir drehen um"), GERMAN[0]]
    )
    capsys.readouterr()
    assert main(["phases", test, "--models", str(tmp_path / "models"), "--pairs", pairs]) == 0
    _, *lines, _, without_rules = capsys.readouterr().out.splitlines()
    assert without_rules.endswith(" 90.00.")
    rows = [line.split()[-2:] for line in lines]
    assert rows == [["60.00", "0.0"], ["80.00", "33.3"], ["80.00", "66.7"], ["100.00", "100.0"], ["70.00", "33.3"]]


@pytest.mark.parametrize(
    ("option", "content", "language", "cause"),
    [
        ("--pairs", "raw\ttext\nu\tyou\n", "de", '"clean"'),
        ("--pairs", "raw\tclean\n", "de", "no usable rows"),
        ("--pairs", "raw\tclean\nu\t\n!\t?\n", "de", "no usable rows"),
        ("--pairs", f"raw\tclean\nu\tyou\n{'u ' * 1001}\tyou\n", "de", "row 3"),
        ("--text", "\n...\n", "de", "no usable lines"),
        ("--text", "Guten Tag\n", "German!", "a tag such as"),
        (None, "", "de", "give --pairs or --text"),
    ],
    ids=range(7),
)
def test_invalid_input_reports_cause_on_one_line(tmp_path, capsys, option, content, language, cause):
    (tmp_path / "file.tsv").write_text(content)
    files = [option, str(tmp_path / "file.tsv")] if option else []
    assert main(["refiner", *files, "--language", language, "--out", str(tmp_path / "models")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "models").exists()
