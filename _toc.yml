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
  - caption: Real data
    numbered: 1
    chapters:
      - glob: book/5-data/[0-9]*
  - caption: For a course
    chapters:
      - file: book/5-data/lab-a-network-for-real-people
      - file: book/course/class-experiment
      - file: book/course/teaching-guide
  - caption: Reference
    chapters:
      - file: book/reference/glossary
      - file: book/reference/numbers
      - file: book/reference/references
      - file: book/reference/api
        sections:
          - glob: book/reference/api/*
