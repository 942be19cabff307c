- id: dreamwell-check
  name: dreamwell check
  description: Find paths, links and scripts that agents' instruction files name and the repository lacks.
  entry: dreamwell check
  language: python
  # A rename breaks files that the commit does not touch, so every commit checks them all.
  pass_filenames: false
  always_run: true
