# The settings of this study. Edit them, and start qoe serve again.
# Once there are answers, the task, the prompts and the items that were shown cannot change.

items: {items}
# triplet, odd-one-out, a choice such as choose-2-of-8, mlds-triads, mlds-quadruplets or ratings
task: {task}
# With null, the task's usual question. It must ask for the more similar, or for the odd one out.
prompt: null

# These three are Markdown. In the consent, a line such as "- [ ] I am 18 or older" is a box that must be ticked.
consent: |
  This study asks how alike things seem to you. Your answers and their times are stored for research.
  Taking part is voluntary. You may stop at any time by closing this page, or erase your answers with "Withdraw".
instructions: |
  There are no right or wrong answers, so go by your first impression.
debrief: null

# Asked before the trials. A question may be skipped unless it is required.
questionnaire:
  # age: {{question: "How old are you?", type: number, min: 18, max: 110, required: true}}
  # hand: {{question: "Which hand do you write with?", type: choice, choices: [left, right, both]}}
  # language: {{question: "What is your first language?", type: text}}

trials: 100  # for each person, with the catch trials and the repeats
practice: 3  # further trials at the start, which are never fitted
catch: 0.05  # the share of trials that show an item twice, and so have a right answer
repeat: 0.05  # the share that repeat a question, which gives the noise ceiling
test: 0.1  # the share that stay random, on which the error is measured
break_every: 100  # trials, or null for no breaks
pause: 0.5  # seconds between the sounds or videos of a trial

# chosen: balanced at first, and then the most informative. Or random, or the file of a round from qoe ask.
questions: chosen
dim: auto  # of the refits

people: null  # the number of places, or null for no limit. Prolific and MTurk count their own.
# Such as [young, old]. A group may have its own prompt and instructions: {{shape: {{prompt: ...}}, colour: ...}}
groups: []

completion_code: {code}
completion_url: null  # where a participant goes at the end, such as Prolific's completion address
return_url: null  # where somebody goes who declines, withdraws or finds the study full

# To replace a built-in text, as for another language, remove its # and edit it.
texts:
