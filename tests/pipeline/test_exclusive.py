import pytest

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.exclusive import Pair, pairs_in, read_pairs, wordnet_pairs
from shotseek.pipeline.concepts.words import STOP_WORDS, lemma


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nlocal young man, woman  # people\nglobal indoors, outdoors\n",
        "\ufeffKind;First;Second\r\nLocal;Young  Man;Woman;\r\n;;\r\nGLOBAL;indoors;outdoors",
        'sep=,\n"# a, b"\n"local young man, woman"\n"global","indoors","outdoors"\n',
        "local\tyoung man\twoman\nglobal: indoors, outdoors\n",
    ],
)
def test_a_list_reads_the_same_however_it_is_saved(tmp_path, text):
    (tmp_path / "pairs.txt").write_bytes(text.encode())
    expected = [Pair("young man", "woman", False), Pair("indoors", "outdoors", True)]
    assert read_pairs(tmp_path / "pairs.txt") == expected


@pytest.mark.parametrize("line", ["man, woman", "local man woman", "local a, b, c", "local man, ?"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "pairs.txt").write_text(f"local sit, stand\n{line}\n")
    with pytest.raises(InputError, match=r"pairs\.txt, line 2: expected 'local' or 'global'"):
        read_pairs(tmp_path / "pairs.txt")


def test_the_built_in_list_names_only_possible_concepts():
    pairs = read_pairs()
    assert len(pairs) > 150
    assert {Pair("indoors", "outdoors", True), Pair("man", "woman", False)} <= set(pairs)
    assert not {lemma(name) for pair in pairs for name in pair[:2]} & STOP_WORDS


def test_a_bank_gets_each_pair_once():
    pairs = [("men", "women", False), ("woman", "man", True), ("man", "men", True)]
    pairs += [("man", "boy", False), ("sitting", "standing", True)]
    bank = ConceptBank(["man", "woman", "sit", "stand"])
    assert pairs_in(bank, [Pair(*pair) for pair in pairs]) == [(0, 1, False), (2, 3, True)]


def test_wordnet_gives_antonyms_of_first_senses(tmp_path):
    with pytest.raises(InputError, match=r"no data\.noun"):
        wordnet_pairs(tmp_path)
    folder = tmp_path / "dict"
    folder.mkdir()
    for part in ("noun", "verb", "adj", "adv"):
        for kind in ("data", "index"):
            (folder / f"{kind}.{part}").write_text("  1 a licence ! here\n")
    (folder / "data.adj").write_text(
        "01 00 a 02 dozy 0 asleep(p) 0 001 ! 02 a 0201 | sleeping\n"
        "02 00 a 01 awake(p) 0 001 ! 01 a 0102 | not sleeping\n"
        "03 00 a 01 green 0 001 ! 04 a 0101 | unripe\n"
        "04 00 a 01 ripe 0 001 ! 03 a 0101 | ready\n"
    )
    (folder / "index.adj").write_text(
        "asleep a 1 1 ! 1 0 01\nawake a 1 1 ! 1 0 02\n"
        "green a 2 1 ! 2 0 09 03\nripe a 1 1 ! 1 0 04\n"
    )
    assert wordnet_pairs(tmp_path) == wordnet_pairs(folder) == [Pair("asleep", "awake", False)]
    (folder / "data.verb").write_text("not ! wordnet\n")
    with pytest.raises(InputError, match=r"data\.verb, line 1"):
        wordnet_pairs(folder)
