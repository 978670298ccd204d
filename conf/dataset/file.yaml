name: file
_target_: qoe_cli.data.sets.file.File
sample: null
path: null
layout: null  # found from the header
columns: null  # {role:column,...}, or [role,...] in the order of the columns
answer: null  # how the answer column is coded
chosen: null  # far, if the answer is the more different option
values: null  # similarity, dissimilarity or confusion, where the file does not say
missing: null  # [code,...] that mark a gap, or [] for none. qoe finds the usual ones, such as -999
component: null  # which of several unjoined sets of items to fit. The largest is 1
swapped: null  # [value,...] of the column with the role side, where a and b stood the other way round
where: null  # {column:value,...}: keep only these rows
design: null  # a second file with the questions
design_key: null  # the column that joins the two
design_columns: null  # names for the design's columns
encoding: null  # UTF-8, or else Windows-1252
variable: null  # the array or sheet, where a file has several; or [name,...] with one for each participant
item_file: null
item_variable: null  # the variable with the names, in a file of arrays
first_id: null  # 0 or 1: the id of the first row of item_file
skip_bad_rows: false
people_file: null  # a row for each participant, with their group and their traits
reference: null  # the group that the others are set against. By default, the first in the file
exclude: null  # [participant,...]
min_catch: null  # drop participants whose accuracy on catch trials is lower
features: null  # a file with the items' features, for embedding=linear
