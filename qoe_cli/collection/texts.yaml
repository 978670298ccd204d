# Every built-in word that a participant can see. `texts` in study.yaml replaces any of them.
language: en
title: A study of similarity
no_script: This study needs JavaScript.
consent: Consent
agree: I agree
disagree: I do not agree
tick_boxes: To take part, please tick every box.
preview: This is a preview. Please accept the task to begin.
welcome_back: Welcome back
who_is_there: This study has been begun already. Please continue only if that was you.
how_far: Begun on {time}, with {done} of {total} trials answered.
continue: Continue
somebody_else: I am somebody else
own_link: Please open the link that was sent to you.
questionnaire: About you
optional: (optional)
instructions: Instructions
start: Start
how_with_arrows: Click or tap your answer, or use the arrow keys.
how_with_digits: Click or tap your answer, or use the keys 1 to {count}.
how_with_tab: Click or tap your answer, or use Tab and Enter.
how_with_sounds: Please turn your sound on. The sounds play in turn, and each box lights up while its sound plays. You can answer once you have heard them all. The key R plays them again.
how_with_videos: The videos play in turn. You can answer once you have seen them all. The key R plays them again.
practice_first: The first trials are for practice.
practice_over: The practice is over
trials_ahead: There are {total} trials.
practice_count: Practice {number} of {total}
trial_count: Trial {number} of {total}
option: Option {number}
least_alike: not at all alike
most_alike: extremely alike
play: Play
play_again: Play again
loading: The next trial is loading.
break: Time for a break
break_text: You have answered {done} of {total} trials. Please go on when you are ready.
thanks: Thank you
stored: All your answers are stored.
code: "Your completion code is:"
reference: To have your answers erased later, give the researcher the reference {name}.
finish: Finish
submit: Submit the HIT
taken_part: You have taken part in this study already, so please return this HIT.
next_person: Start the next person
declined: Nothing was stored.
full: The study is full
full_text: It has all the participants that it needs. Thank you.
invited_only: This study is by invitation
close: You may close this page.
return_on_site: Please return your submission on the site that sent you.
return: Return to the site that sent you
withdraw: Withdraw
withdraw_title: Withdraw from the study?
withdraw_text: This erases all your answers, and cannot be undone. To stop and leave your answers with us, just close this page.
erase: Erase my answers
keep: Keep my answers
withdrawn: Your answers have been erased.
other_browser: Please withdraw in the browser in which you began, or ask the researcher to erase your answers.
stopped: The study cannot go on
earlier_stored: Your earlier answers are stored.
try_again: Try again
unreachable: The study cannot be reached just now. Please keep this page open, and it will go on.
changed: The stimuli have changed. Please try again.
unplayable: This browser cannot show one of the stimuli. Please try another browser.
placeholder: The link still has a placeholder for your id. Please open it from the site that sent you.
wrong_link: This link is not one of the study's. Please ask for the right one.
not_joined: You are not enrolled in this study. Please open your link again.
not_understood: That could not be stored. Please reload the page.
