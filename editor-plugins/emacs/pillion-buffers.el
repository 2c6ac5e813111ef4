;;; pillion-buffers.el --- Open files, their changes and their findings  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Tells Pillion which files are open and which have unsaved changes.
;; Reverts a buffer when Pillion says that its file has changed, and
;; shows lint's findings by Flymake.

;;; Code:

(require 'flymake)
(require 'pillion-desk)

(defvar pillion--told nil
  "The open files, as Pillion was last told them.")

(defvar pillion--report-timer nil
  "The timer of a pending `pillion--report-files'.")

(defun pillion--lint-p ()
  "Return non-nil if the current buffer is to show lint's findings."
  (if (eq pillion-diagnostics 'auto)
      (not (or (bound-and-true-p eglot--managed-mode) (bound-and-true-p lsp-managed-mode)
               (bound-and-true-p flycheck-mode) (featurep 'flymake-kondor)))
    pillion-diagnostics))

(defun pillion--describe-file (buffer)
  "Return a list of what Pillion is told of BUFFER's file, if that is local."
  (with-current-buffer buffer
    (when (and buffer-file-name (not (file-remote-p buffer-file-name))
               ;; JSON cannot carry a name with undecoded bytes.
               (not (memq 'eight-bit (find-charset-string buffer-file-name))))
      `((:path ,buffer-file-name
               :unsaved ,(if (buffer-modified-p) t :false)
               :lint ,(if (pillion--lint-p) t :false))))))

(defun pillion--report-files ()
  "Tell Pillion about the open files, if anything about them has changed."
  (setq pillion--report-timer nil)
  (let ((files (seq-sort-by #'cadr #'string< (mapcan #'pillion--describe-file (buffer-list)))))
    (when (and pillion--process (not (equal files pillion--told)))
      (pillion--send "files" (list :files (vconcat (setq pillion--told files)))))))

(defun pillion--report-files-soon ()
  "Report the open files once the change under way has happened."
  (when (and pillion--process (buffer-file-name (buffer-base-buffer)) (not pillion--report-timer))
    (setq pillion--report-timer (run-at-time 0 nil #'pillion--report-files))))

(defun pillion--follow-files ()
  "Report the open files now, and whenever they may have changed."
  ;; Only `post-command-hook' sees an undo back to the saved text.
  (dolist (hook '(find-file-hook first-change-hook after-save-hook after-revert-hook kill-buffer-hook
                                 after-set-visited-file-name-hook post-command-hook))
    (add-hook hook #'pillion--report-files-soon))
  (setq pillion--told nil)
  (pillion--report-files))

(cl-defmethod pillion--show ((_event (eql changed)) _root fields)
  "Revert each unmodified buffer that is behind one of the files in FIELDS."
  (dolist (buffer (delq nil (mapcar #'get-file-buffer (plist-get fields :paths))))
    (with-current-buffer buffer
      (unless (or (buffer-modified-p) (verify-visited-file-modtime))
        ;; A new file's buffer is read-only merely for want of its folder.
        (let ((read-only (and buffer-read-only (not (eql (visited-file-modtime) -1)))))
          (revert-buffer :ignore-auto :noconfirm :preserve-modes)
          (when read-only
            (setq buffer-read-only t)))))))

(defvar-local pillion--findings nil
  "What lint finds in the saved text of this buffer's file.")

(defun pillion--diagnostic (finding)
  "Return FINDING as a Flymake diagnostic in the current buffer."
  (let ((start (+ (save-excursion
                    (goto-char (point-min))
                    (line-beginning-position (plist-get finding :line)))
                  (length (plist-get finding :before)))))
    (flymake-make-diagnostic (current-buffer) start (+ start (max 1 (length (plist-get finding :text))))
                             (if (equal (plist-get finding :level) "error") :error :warning)
                             (plist-get finding :message))))

(defun pillion-flymake (report &rest _)
  "Give lint's findings to REPORT.  This is a Flymake backend.
They are of the saved text, so in a modified buffer they stay put."
  (save-restriction
    (widen)
    (if (and pillion--findings (buffer-modified-p))
        (funcall report nil :region (cons (point-min) (point-min)))
      (funcall report (mapcar #'pillion--diagnostic pillion--findings)))))

(cl-defmethod pillion--show ((_event (eql diagnostics)) _root fields)
  "Show the findings in FIELDS in their file's buffer."
  (when-let* ((buffer (get-file-buffer (plist-get fields :path))))
    (with-current-buffer buffer
      (setq pillion--findings (plist-get fields :findings))
      (add-hook 'flymake-diagnostic-functions #'pillion-flymake nil t)
      (unless flymake-mode
        (flymake-mode))
      (flymake-start))))

(provide 'pillion-buffers)
;;; pillion-buffers.el ends here
