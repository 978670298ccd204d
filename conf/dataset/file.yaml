name: file
_target_: qoe_cli.data.sets.file.File
sample: null
path: null
layout: null  # found from the header
columns: null  # {role:column,...}, or [role,...] in the order of the columns
answer: null  # how the answer column is coded
variable: null  # the array or sheet, where a file has several
item_file: null
first_id: null  # 0 or 1: the id of the first row of item_file
skip_bad_rows: false
