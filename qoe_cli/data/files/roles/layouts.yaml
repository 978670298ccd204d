# A layout maps roles to columns. docs/own-data.md explains the roles.
#
#   columns:  role -> the header's name, or its alternatives. Case, blanks and punctuation do not count.
#             A name ending in # stands for numbered columns, such as shown_1, shown_2, ...
#   optional: the same, for columns that may be absent
#   order:    the roles of columns without names, in order; such a layout is only used when it is typed. A final ...
#             repeats one person's roles
#   answer:   how the answer column is coded, if the tool fixes that
#   high_means_alike: of ratings, if the tool fixes that
#   first_id: the id of the first item, if the tool fixes that
#   stale_answers: the tool is known to record a hasty click with the previous question's answer
#   has_prompts: the anchor's column may hold the text of the question instead
#   signature: headings that only mark the file as this tool's
#   unless:   headings that show the file to be of another kind
#   takes_first: where several alternatives are present, the first is taken and the file is not refused. Of several
#             values or piles, their content decides
#   priority: among layouts that fit one header, the highest is taken
#   needs_values: the layout is only looked for under this dataset.values
#   if_missing: what to say of a header that lacks just this role

everywhere:
  subject: [subject, subject_id, participant, participant_id, participant_uid, puid, pid, worker, worker_id, prolific_pid,
    participant_private_id, participant_public_id, participant_number, subject_number, subject_nr, subj, subj_id]
  trial: [trial, trial_id]
  votes: [votes]
  split: [split]
  asked_after: [asked_after]
  catch: [catch, is_catch, catch_trial, is_catch_trial, catch_trial_flag]
  group: [group]
  rt: [rt, response_time, reaction_time]
  status: [assignment_status]

layouts:
  plain:
    columns: {anchor: anchor, near: near, far: far}
    optional: {votes: [votes, count]}
  choice:
    columns: {anchor: anchor, a: [a, left], b: [b, right], answer: [answer, response, choice, winner]}
  choice_in_turn:
    columns: {anchor: anchor, a: first, b: second, answer: [answer, response, choice, winner]}
    priority: -1
  choice_of_more:
    columns: {anchor: anchor, a: a, b: b, c: c, answer: [answer, response, choice, winner]}
    optional: {d: d}
  votes:
    columns: {anchor: anchor, a: [a, left], b: [b, right], votes_a: votes_a, votes_b: votes_b}
  odd_one_out:
    columns: {a: a, b: b, odd: odd}
    optional: {c: c}
  odd_votes:
    columns: {a: a, b: b, c: c, votes_a: votes_a, votes_b: votes_b, votes_c: votes_c}
  most_central:
    columns: {a: a, b: b, central: central}
    optional: {c: c}
  quadruplet:
    columns: {near_a: near_a, near_b: near_b, far_a: far_a, far_b: far_b}
  choice_of_pair:
    columns: {a: a, b: b, c: c, d: d, answer: [answer, response, choice, winner]}
    priority: -1
  grid:
    columns: {anchor: [probe, anchor], shown: [shown, "shown#", images], selected: [selected, "selected#", near_answer]}
  ranking:
    columns: {anchor: [probe, anchor], shown: [shown, "shown#"], ranked: [ranked, "ranked#"]}
  pairs:
    columns:
      item1: [item1, item_a, stim1, stimulus1, stim_a, stimulus_a, word1, image1, object1, a, first, left]
      item2: [item2, item_b, stim2, stimulus2, stim_b, stimulus_b, word2, image2, object2, b, second, right]
      value: [similarity, dissimilarity, distance, similarity_rating, dissimilarity_rating, mean_similarity, sim,
        similarity_score, sim_score, value, rating, ratings, mean_rating, score, "rating#", "rater#", response, responses,
        answer, slider, slider_response]
    unless: [anchor, center, centre, head, probe, query, target, reference, ref, c, item3, stim3, stimulus3, word3, image3]
    takes_first: true
    priority: -2
  sortings:
    columns:
      item: [item, card_label, card_name, card, stimulus, word, card_id]
      pile: [pile, pile_id, category_id, category, category_label, cluster]
    optional: &screens
      subject: [participant, subject, user_id, participant_id, subject_id, user]
      trial: [arrangement, sorting, screen, trial]
    takes_first: true
    priority: -3
  arrangements:
    columns: {item: [item, stimulus, name, word, product, sample], x: [x, "x#"], y: [y, "y#"]}
    optional: *screens
    takes_first: true
    priority: -2

  stimulus_response:
    columns: {item1: [stimulus, presented], item2: [response, answer]}
    optional: {value: [count, frequency, n]}
    needs_values: confusion
    priority: -3

  # As qoe ask writes them, with an answer added.
  asked_odd_one_out:
    columns: {a: a, b: b, c: c, odd: answer}
    signature: [odd_one_out]
    priority: -1
  asked_choice:
    columns: {anchor: anchor, shown: "shown#", selected: [answer, "answer#"]}
    signature: [choose]
    priority: -1
  asked_ratings:
    columns: {item1: item1, item2: item2, value: [answer, rating, response]}
    signature: [most_alike]
    high_means_alike: true
    priority: -1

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
  next_without_ids:
    columns: {anchor: target_center, a: target_left, b: target_right, answer: target_winner}
    optional: {split: alg_label}
    answer: item
    priority: -1
  next_legacy:
    columns: {anchor: center, a: left, b: right, answer: answer}
    optional: {split: alg_label}
  triplet_tools:
    columns: {anchor: center, a: left, b: right, answer: answer}
    optional: {split: sample_set, kind: sample_alg}
    signature: [sample_set]
    priority: 1
  things:
    columns: {a: image1, b: image2, c: image3, odd: choice}
    answer: position1
    first_id: 1
  mlds_triads:
    columns: {anchor: S2, a: S1, b: S3, answer: resp}
    order: [answer, a, anchor, b]
    answer: true_first
    first_id: 1
    means: MLDS triads as resp, S1, S2, S3
  mlds_triads_response:
    columns: {anchor: S2, a: S1, b: S3, answer: response}
    answer: true_first
    first_id: 1
    priority: -1
  mlds_quadruplets:
    columns: {a: S1, b: S2, c: S3, d: S4, answer: resp}
    order: [answer, a, b, c, d]
    answer: true_first
    first_id: 1
    means: MLDS quadruplets as resp, S1, S2, S3, S4
  mlds_quadruplets_response:
    columns: {a: S1, b: S2, c: S3, d: S4, answer: response}
    answer: true_first
    first_id: 1
    priority: -1
  jspsych:
    columns: {anchor: stimulus, shown: choices, answer: response}
    optional: {kind: trial_category}
    has_prompts: true
    answer: position0
    if_missing:
      shown: >-
        lack the options that were shown. jsPsych saves those only with save_trial_parameters: {choices: true}.
        If you have them in a second file, name it in dataset.design.
  jspsych_6:
    columns: {anchor: stimulus, shown: choices, answer: button_pressed}
    optional: {kind: trial_category}
    has_prompts: true
    answer: position0
    priority: -1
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
  item_item_value:
    order: [item1, item2, value]
    means: two items and their rating, similarity or distance
  piles_by_person:
    order: [item, pile, ...]
    means: an item, and its pile in each person's sorting
  piles_by_item:
    order: [subject, pile, ...]
    means: a person, and the pile of each item that the header names
  positions_by_person:
    order: [item, x, y, ...]
    means: an item, and its x and y in each person's arrangement
  # Of the values of all pairs, in the order of SciPy's pdist.
  row_per_person: {}
  column_per_person: {}
  near_far_anchor:
    order: [near, far, anchor]
    means: triplets as near, far, anchor (NEXT's q)
  odd_last:
    order: [a, b, odd]
    means: odd-one-out with the odd one last (SPoSE, VICE, THINGS, and cblearn's loader of THINGS)
  odd_first:
    order: [odd, a, b]
    means: odd-one-out with the odd one first (cblearn's own odd-one-out input)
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
  cblearn_counts:
    order: [anchor, a, b, signed_votes]
    means: triplets and a count, +n votes for the second column or -n for the third (cblearn)
  anchor_a_b_answer:
    order: [anchor, a, b, answer]
    means: triplets and an answer that is the chosen item or its position
  a_b_c_odd:
    order: [a, b, c, odd]
    means: odd-one-out and an answer that is the odd item or its position
  a_b_c_d_answer:
    order: [a, b, c, d, answer]
    means: two pairs and an answer that says which is the nearer
  odd_last_subject:
    order: [a, b, odd, subject]
    means: odd-one-out with the odd one third, then the participant
