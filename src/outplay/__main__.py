from outplay.cli.main import run

run()
