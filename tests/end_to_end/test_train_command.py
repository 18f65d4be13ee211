from handful.app.cli.main import main
from handful.core.research.training import pipeline
from handful.core.research.training.runs import PRETRAINED, Epoch, Run


def test_train_names_the_paper_and_says_once_that_a_run_diverges(tmp_path, monkeypatch, capsys):
    def diverging(training, job):
        losses = [3.0, 2.0, 5.0, 9.0]
        epochs = [Epoch("Pre-training", 9, loss, 1.0, "CPU") for loss in losses]
        Run(training.folder).write_losses(PRETRAINED, epochs)
        job.step("Pre-training", 1, 9)
        assert "is diverging" in capsys.readouterr().err.split("Prototype Replay")[1]
        return ()

    monkeypatch.setattr(pipeline, "train", diverging)
    monkeypatch.setattr("handful.app.cli.train.LOOKING_SECONDS", 0)
    assert main(["train", "images", str(tmp_path), "--method", "eprc"]) == 0
    assert "diverging" not in capsys.readouterr().err
