;;; pillion-history.el --- What agents have done  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Each project's log, with a button on each place that it names, and a
;; batch of edits as a diff.

;;; Code:

(require 'diff-mode)
(require 'pillion-desk)

(defconst pillion--log-size 1000000
  "The most characters that a log buffer keeps.")

(define-derived-mode pillion-log-mode special-mode "Pillion log"
  "Major mode for the log of what agents did in a project."
  (setq buffer-undo-list t)
  (setq-local window-point-insertion-type t
              scroll-conservatively 101)
  (setq font-lock-defaults
        '((("^[^ \n].*, \\(?:error\\|refused\\), [0-9]+ ms)$" . 'error) ("^[^ \n].*" . 'bold)
           ("^  => .*" . 'success) ("^  \\+.*" . 'diff-added) ("^  -.*" . 'diff-removed))
          t)))

(defun pillion--visit-place (place)
  "Show PLACE, a cons of a file and a line."
  (find-file-other-window (car place))
  (goto-char (point-min))
  (forward-line (1- (cdr place))))

(defun pillion--make-buttons (start)
  "Make a button of each place in a file that is named from START on."
  (goto-char start)
  (while (re-search-forward
          "\\([^][ \n()\"']+\\.\\(?:clj[cds]?\\|edn\\|bb\\|lpy\\)\\)\\(?::\\([0-9]+\\)\\)?" nil t)
    (let ((file (match-string 1))
          (line (string-to-number (or (match-string 2) "1"))))
      ;; An agent's text must not have Emacs connect to another host.
      (when (save-match-data (and (not (file-remote-p file)) (file-exists-p file)))
        (make-button (match-beginning 0) (match-end 0) 'follow-link t
                     'action #'pillion--visit-place 'button-data (cons file line))))))

(cl-defmethod pillion--show ((_event (eql log)) root fields)
  "Add the text in FIELDS to the log of ROOT, or show that log afresh."
  (let ((name (format "*pillion: %s*" (abbreviate-file-name root)))
        (inhibit-read-only t))
    (when (plist-get fields :fresh)
      (with-current-buffer (get-buffer-create name)
        (pillion-log-mode)
        (setq default-directory (file-name-as-directory root))
        (erase-buffer)
        (remove-overlays)
        (display-buffer name)))
    (when (get-buffer name)
      (with-current-buffer name
        (let ((following (eobp))
              (start (point-max)))
          (save-excursion
            (goto-char start)
            (insert (plist-get fields :text))
            (pillion--make-buttons start)
            (goto-char (- (point-max) pillion--log-size))
            (delete-region (point-min) (line-beginning-position)))
          (when following
            (goto-char (point-max))))))))

(cl-defmethod pillion--show ((_event (eql diff)) root fields)
  "Show the batch of edits in FIELDS, which were made in ROOT."
  (with-current-buffer (get-buffer-create "*pillion changes*")
    (let ((inhibit-read-only t))
      (erase-buffer)
      (save-excursion (insert (plist-get fields :title) "\n" (plist-get fields :text))))
    (setq default-directory (file-name-as-directory root)
          buffer-read-only t)
    (diff-mode)
    (display-buffer (current-buffer))))

(provide 'pillion-history)
;;; pillion-history.el ends here
