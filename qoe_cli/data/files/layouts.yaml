# A layout maps roles to columns. docs/own-data.md explains the roles.
#
#   columns:  role -> the header's name, or its alternatives. Case, blanks and punctuation do not count.
#             A name ending in # stands for numbered columns, such as shown_1, shown_2, ...
#   optional: the same, for columns that may be absent
#   order:    the roles of columns without names, in order; such a layout is only used when it is typed
#   answer:   how the answer column is coded, if the tool fixes that
#   first_id: the id of the first item, if the tool fixes that
#   stale_answers: the tool is known to record a hasty click with the previous question's answer

everywhere:
  subject: [subject, subject_id, participant, participant_id, participant_uid, puid, pid, worker, worker_id, prolific_pid]
  trial: [trial, trial_id]
  votes: [votes]
  split: [split]
  catch: [catch, is_catch, catch_trial, is_catch_trial]

layouts:
  plain:
    columns: {anchor: anchor, near: near, far: far}
    optional: {votes: [votes, count]}
  choice:
    columns: {anchor: anchor, a: [a, left], b: [b, right], answer: [answer, response, choice, winner]}
  choice_of_more:
    columns: {anchor: anchor, a: a, b: b, c: c, answer: [answer, response, choice, winner]}
    optional: {d: d}
  votes:
    columns: {anchor: anchor, a: [a, left], b: [b, right], votes_a: votes_a, votes_b: votes_b}
  odd_one_out:
    columns: {a: a, b: b, odd: odd}
    optional: {c: c}
  most_central:
    columns: {a: a, b: b, central: central}
    optional: {c: c}
  quadruplet:
    columns: {near_a: near_a, near_b: near_b, far_a: far_a, far_b: far_b}
  grid:
    columns: {anchor: [probe, anchor], shown: [shown, "shown#", images], selected: [selected, "selected#", near_answer]}
  ranking:
    columns: {anchor: [probe, anchor], shown: [shown, "shown#"], ranked: [ranked, "ranked#"]}

  salmon:
    columns: {anchor: head, a: left, b: right, answer: winner}
    optional: {loser: loser, anchor_name: head_filename, a_name: left_filename, b_name: right_filename}
    answer: item
    stale_answers: true
    first_id: 0
  next:
    columns: {anchor: center_id, a: left_id, b: right_id, answer: winner_id}
    optional: {split: alg_label, anchor_name: target_center, a_name: target_left, b_name: target_right}
    answer: item
    first_id: 0
  next_legacy:
    columns: {anchor: center, a: left, b: right, answer: answer}
    optional: {split: alg_label}
  things:
    columns: {a: image1, b: image2, c: image3, odd: choice}
    answer: position1
    first_id: 1
  mlds_triads:
    columns: {anchor: S2, a: S1, b: S3, answer: resp}
    answer: true_first
    first_id: 1
  mlds_quadruplets:
    columns: {a: S1, b: S2, c: S3, d: S4, answer: resp}
    answer: true_first
    first_id: 1
  jspsych:
    columns: {anchor: stimulus, shown: choices, answer: response}
    optional: {catch: trial_category}
    answer: position0
  materials:
    columns: {anchor: anchor, a: a, b: b, votes_a: agreement_a, votes_b: agreement_b}
    first_id: 0
  psiz:
    columns: {anchor: query, shown: "reference#", selected: "chosen#", is_ranked: is_ranked}
    optional: {subject: agent_id, votes: weight}
  cars:
    columns: {a: triplet_object_1, b: triplet_object_2, c: triplet_object_3, central: chosen_center}
    optional: {subject: survey_round}
    order: [subject, central, a, b, c, _]
    answer: item
    first_id: 1
    means: round, the most central item, the three items, seconds

  anchor_near_far:
    order: [anchor, near, far]
    means: triplets as anchor, near, far (t-STE, cblearn)
  near_far_anchor:
    order: [near, far, anchor]
    means: triplets as near, far, anchor (NEXT's q)
  odd_last:
    order: [a, b, odd]
    means: odd-one-out with the odd one last (SPoSE, VICE, THINGS)
  odd_first:
    order: [odd, a, b]
    means: odd-one-out with the odd one first (cblearn)
  central_first:
    order: [central, a, b]
    means: most-central with the central one first
  near_pair_far_pair:
    order: [near_a, near_b, far_a, far_b]
    means: quadruplets, the first pair nearer than the second
  cblearn_boolean:
    order: [anchor, a, b, answer]
    answer: true_first
    means: triplets and an answer, true or 1 where the second column is the nearer (cblearn)
  anchor_a_b_answer:
    order: [anchor, a, b, answer]
    means: triplets and an answer that is the chosen item or its position
  a_b_c_odd:
    order: [a, b, c, odd]
    means: odd-one-out and an answer that is the odd item or its position
  odd_last_subject:
    order: [a, b, odd, subject]
    means: odd-one-out with the odd one third, then the participant
