completion_code: C0DE
groups:
- a
- b
items: ../items.txt
practice: 1
questionnaire:
  age:
    question: Age?
    type: number
task: triplet
trials: 20
