;;; pillion-revert.el --- Show agents' edits in open buffers  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Reverts an unmodified Clojure buffer as soon as its file changes, in
;; the projects where Pillion runs.  It watches the folders, because not
;; every edit passes the server: "pillion balance" and the hook save by
;; themselves.  `auto-revert-mode' would do, but for its pause of seconds
;; between two reverts, in which the person types into old text.

;;; Code:

(require 'filenotify)
(require 'seq)

(defvar pillion--followed-roots nil
  "The true names of the projects whose buffers follow their files.")

(defvar pillion--watches nil
  "An alist of the watched folders and their descriptors.")

(defvar pillion--revert-timer nil
  "The timer of a pending `pillion--revert'.")

(defun pillion--clojure-file-p ()
  "Return non-nil if the current buffer visits Clojure source."
  (and buffer-file-name
       (string-match-p "\\.\\(?:clj[cds]?\\|edn\\|bb\\|lpy\\)\\'" buffer-file-name)))

(defun pillion--followed-file (buffer)
  "Return the true name of BUFFER's file, if BUFFER is to follow it."
  (with-current-buffer buffer
    (when (and (pillion--clojure-file-p) (not (file-remote-p buffer-file-name)))
      (let ((file (expand-file-name (or buffer-file-truename buffer-file-name))))
        (and (seq-some (lambda (root) (string-prefix-p root file)) pillion--followed-roots)
             file)))))

(defun pillion--nearest-folder (file)
  "Return the innermost folder above FILE that exists."
  (let ((folder (file-name-directory (directory-file-name file))))
    (if (or (file-directory-p folder) (equal folder file))
        folder
      (pillion--nearest-folder folder))))

(defun pillion--watch (folders)
  "Watch FOLDERS, and no others."
  (dolist (watch pillion--watches)
    (unless (and (member (car watch) folders) (file-notify-valid-p (cdr watch)))
      (setq pillion--watches (remq watch pillion--watches))
      (file-notify-rm-watch (cdr watch))))
  (dolist (folder folders)
    (unless (assoc folder pillion--watches)
      (with-demoted-errors "Pillion cannot show agents' edits: %S"
        (push (cons folder (file-notify-add-watch folder '(change) #'pillion--revert-soon))
              pillion--watches)
        ;; A folder inside it may have been made just before the watch.
        (pillion--revert-soon)))))

(defun pillion--revert-buffer ()
  "Revert the current buffer, and keep the person's `read-only-mode'.
A new file's buffer is read-only merely for want of its folder."
  (let ((read-only (and buffer-read-only (not (eql (visited-file-modtime) -1)))))
    (revert-buffer :ignore-auto :noconfirm :preserve-modes)
    (when read-only
      (setq buffer-read-only t))))

(defun pillion--revert ()
  "Revert each followed buffer that is unmodified and behind its file."
  (setq pillion--revert-timer nil)
  (let ((buffers (seq-filter #'pillion--followed-file (buffer-list))))
    (pillion--watch (mapcar #'pillion--nearest-folder (mapcar #'pillion--followed-file buffers)))
    (dolist (buffer (seq-filter #'buffer-live-p buffers))
      (with-current-buffer buffer
        (when (and (not (buffer-modified-p))
                   (not (verify-visited-file-modtime))
                   (file-exists-p buffer-file-name))
          (with-demoted-errors "Pillion: %S"
            (pillion--revert-buffer)))))))

(defun pillion--revert-soon (&optional _event)
  "Run `pillion--revert' once the change under way has happened."
  (unless pillion--revert-timer
    (setq pillion--revert-timer (run-at-time 0 nil #'pillion--revert))))

(defun pillion--follow-roots (roots)
  "Make the Clojure buffers under ROOTS, and no others, follow their files."
  (setq pillion--followed-roots roots)
  (dolist (hook '(find-file-hook after-set-visited-file-name-hook))
    (if roots
        (add-hook hook #'pillion--revert-soon)
      (remove-hook hook #'pillion--revert-soon)))
  (pillion--revert-soon))

(provide 'pillion-revert)
;;; pillion-revert.el ends here
