"""The argument checks that `dashreply-train` subcommands make before any long computation."""

import pytest

from dashreply_training.cli import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("all --out file", "file: cannot be written: Not a directory"),
        ("ranker --out file/models", "file/models: cannot be written: Not a directory"),
        ("refiner --out file", "file: cannot be written: Not a directory"),
        ("paraphrase --out file", "file: cannot be written: Not a directory"),
        ("evaluate --nbest file --plot file/line.png", "file/line.png: cannot be written: Not a directory"),
        ("evaluate --pairs file", 'no header names the columns "a", "b" and "label"'),
        ("all --data nowhere --out models", "nowhere/tatoeba/pivot.train.tsv: not found"),
    ],
)
def test_invalid_path_prints_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("notes")
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("seed", ["-1", "4294967296", "1.5"])
def test_invalid_seed_is_rejected(tmp_path, capsys, seed):
    with pytest.raises(SystemExit, match="2"):
        main(["refiner", "--out", str(tmp_path), "--seed", seed])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--seed: must be an integer from 0 to 4,294,967,295" in line


def test_trained_models_are_replaced_only_with_overwrite(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def train_refiner(clean_text, *options):
        (tmp_path / "pairs.tsv").write_text("raw\tclean\n" + f"bis gl\t{clean_text}\n" * 20)
        status = main(["refiner", "--pairs=pairs.tsv", "--language=de", "--out=models", *options])
        return status, {path.name: path.read_bytes() for path in (tmp_path / "models").iterdir()}

    _, models = train_refiner("bis gleich")
    assert train_refiner("bis gleich") == (0, models)
    assert train_refiner("bis glatt") == (2, models)
    assert "--overwrite" in capsys.readouterr().err
    status, new_models = train_refiner("bis glatt", "--overwrite")
    assert (status, new_models != models) == (0, True)
