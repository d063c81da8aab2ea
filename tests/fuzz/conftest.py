collect_ignore = ["run.py"]  # a script, which needs atheris
