format: jb-book
root: book/welcome
parts:
  - caption: The staircase
    numbered: 1
    chapters:
      - glob: book/1-staircase/*
  - caption: Short tests
    numbered: 1
    chapters:
      - glob: book/2-irt/*
  - caption: Smell and dementia
    numbered: 1
    chapters:
      - glob: book/3-networks/*
  - caption: Better tests
    numbered: 1
    chapters:
      - glob: book/4-design/*
  - caption: Reference
    chapters:
      - file: book/reference/api
        sections:
          - glob: book/reference/api/*
      - file: book/reference/references
