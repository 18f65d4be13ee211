from handful.app.cli.console import terminal_job


def test_a_download_and_its_size_are_stated_once_however_brief(capsys):
    job = terminal_job()
    for done in range(3):
        job.step("Downloading Tiny (3 MB)", done, 3)
    job.step("Reading images", 0, 9)
    assert capsys.readouterr().err == "Downloading Tiny (3 MB)\n"
