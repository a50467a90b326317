runtime:
  name: python
  options:
    virtualenv: venv
version: 0.0.1
