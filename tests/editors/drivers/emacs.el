;;; emacs.el --- Lets the stories work a batch Emacs  -*- lexical-binding: t; -*-

;; Batch Emacs has no command loop, so this answers emacsclient and
;; runs the loop's hooks itself.  Answers to prompts are given ahead.

(require 'server)

(defvar story-buffer nil "The buffer that the person is in.")
(defvar story-answers nil "What the person will answer next.")
(defvar story-questions nil "What the person was asked.")

(defun story-answer (prompt &rest _)
  (push prompt story-questions)
  (if story-answers (pop story-answers) (error "Unexpected question: %s" prompt)))

(advice-add 'yes-or-no-p :override #'story-answer)
(setq completing-read-function
      (lambda (prompt collection &rest _)
        (let ((answer (string-replace "-" " " (story-answer prompt)))
              (completion-ignore-case t))
          (or (car (all-completions answer collection)) (error "Not offered: %s" answer)))))

(defun story-run (command &rest answers)
  (setq story-answers answers)
  (condition-case problem
      (call-interactively command)
    (user-error (message "%s" (error-message-string problem))))
  (run-hooks 'post-command-hook))

(defun story-reply (form)
  "Evaluate FORM in the person's buffer.  Base64 keeps emacsclient from changing the value."
  (with-current-buffer (or story-buffer (current-buffer))
    (base64-encode-string (encode-coding-string (format "%s" (eval form t)) 'utf-8) t)))

(setq server-name (getenv "STORY_SOCKET")
      make-backup-files nil
      create-lockfiles nil)
(server-start)
;; Unlike `accept-process-output', this also hands out file notifications.
(while t (read-event nil nil 0.02))
