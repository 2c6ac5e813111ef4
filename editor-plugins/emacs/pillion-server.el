;;; pillion-server.el --- The link to each project's server  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Runs "pillion editor" for a project and follows its JSON lines, which
;; docs/control-protocol.md describes.  Keeps the project's log, and tells
;; the server which files have unsaved changes.

;;; Code:

(require 'cl-lib)
(require 'pillion-revert)
(require 'pillion-settings)

(defconst pillion--protocol 1
  "The version of the control protocol that this package speaks.")

(defconst pillion--log-size 1000000
  "The most characters that a log buffer keeps.")

(cl-defstruct (pillion--server (:constructor pillion--server-create)
                               (:copier nil))
  "The link to one project's server.
HELLO and STATUS are nil until the server has answered."
  root process errors hello status callbacks unsaved (last-id 0))

(defvar pillion--servers nil
  "The servers that are starting or running.")

;;;; The log

(defvar-local pillion--log-root nil
  "The project whose log this buffer holds.")

(define-derived-mode pillion-log-mode special-mode "Pillion log"
  "Major mode for the log of what agents did in a project."
  (setq buffer-undo-list t)
  (setq-local window-point-insertion-type t)
  (setq font-lock-defaults
        '((("^ *=> .*" . 'success) ("^ *error: .*" . 'error)) t)))

(defun pillion--log-buffer (root)
  "Return the log buffer of the project at ROOT."
  (or (seq-find (lambda (buffer)
                  (equal (buffer-local-value 'pillion--log-root buffer) root))
                (buffer-list))
      (with-current-buffer
          (generate-new-buffer
           (format "*pillion: %s*" (file-name-nondirectory (directory-file-name root))))
        (pillion-log-mode)
        (setq default-directory root
              pillion--log-root root)
        (current-buffer))))

(defun pillion--log (server text)
  "Add TEXT to the log of SERVER.  Point follows if it was at the end."
  (with-current-buffer (pillion--log-buffer (pillion--server-root server))
    (let ((inhibit-read-only t)
          (following (eobp)))
      (save-excursion
        (goto-char (point-max))
        (insert text "\n")
        (when (> (buffer-size) pillion--log-size)
          (goto-char (- (point-max) pillion--log-size))
          (delete-region (point-min) (line-beginning-position))))
      (when following
        (goto-char (point-max))))))

;;;; Requests

(defun pillion--request (server method &optional params callback)
  "Ask SERVER for METHOD with PARAMS, a plist.
Call CALLBACK with the result; show a refusal in the echo area."
  (let ((id (cl-incf (pillion--server-last-id server)))
        (process (pillion--server-process server)))
    (when (process-live-p process)
      (when callback
        (push (cons id callback) (pillion--server-callbacks server)))
      (let ((line (json-serialize (list :id id :method method :params params))))
        ;; Sending fails only when the process is gone, which its sentinel reports.
        (ignore-errors (process-send-string process (concat line "\n")))))))

(defun pillion--steer (server method &optional params)
  "Change the mode of SERVER by METHOD with PARAMS, and remember it."
  (pillion--request server method params
                    (lambda (result)
                      (pillion--remember-status server (plist-get result :status))
                      (pillion--say result))))

(defun pillion--say (result)
  "Show the message of RESULT."
  (message "%s" (plist-get result :message)))

(defun pillion--remember-status (server status)
  "Remember the mode in STATUS for the next start of SERVER's project."
  (unless (plist-get status :fixed)
    (pillion--remember (pillion--server-root server)
                       :mode (plist-get status :base_mode)
                       :evaluation (plist-get status :evaluation))))

;;;; Unsaved files

(defvar pillion--unsaved-timer nil
  "The timer of a pending `pillion--report-unsaved'.")

(defconst pillion--unsaved-hooks
  '(first-change-hook after-save-hook after-revert-hook kill-buffer-hook
                      after-set-visited-file-name-hook post-command-hook)
  "The hooks at which a file can gain or lose unsaved changes.
Only `post-command-hook' sees an undo back to the saved text.")

(defun pillion--unsaved-files ()
  "Return the local files whose buffers are modified."
  (cl-loop for buffer in (buffer-list)
           for file = (buffer-file-name buffer)
           when (and file (buffer-modified-p buffer) (not (file-remote-p file))
                     ;; JSON cannot carry a name with undecoded bytes.
                     (not (memq 'eight-bit (find-charset-string file))))
           collect file into files
           finally return (sort files #'string<)))

(defun pillion--report-unsaved ()
  "Tell each server about the unsaved files, if they have changed."
  (setq pillion--unsaved-timer nil)
  (let ((files (pillion--unsaved-files)))
    (dolist (server pillion--servers)
      (unless (equal files (pillion--server-unsaved server))
        (setf (pillion--server-unsaved server) files)
        (pillion--request server "unsaved" (list :paths (vconcat files)))))))

(defun pillion--report-unsaved-soon ()
  "Report unsaved files once the change under way has happened."
  (when (and (buffer-file-name (buffer-base-buffer)) (not pillion--unsaved-timer))
    (setq pillion--unsaved-timer (run-at-time 0 nil #'pillion--report-unsaved))))

(defun pillion--set-servers (servers)
  "Make SERVERS the current ones, and watch buffers while there are any."
  (setq pillion--servers servers)
  (pillion--follow-roots (mapcar #'pillion--server-root servers))
  (dolist (hook pillion--unsaved-hooks)
    (if servers
        (add-hook hook #'pillion--report-unsaved-soon)
      (remove-hook hook #'pillion--report-unsaved-soon)))
  (force-mode-line-update t))

;;;; Events

(defun pillion--arrived (server hello)
  "Take in HELLO, the first line from SERVER."
  (if (not (eql (plist-get hello :protocol) pillion--protocol))
      (pillion--ended server "failed"
                      (format "This package does not fit Pillion %s.  Update both."
                              (plist-get hello :version)))
    (setf (pillion--server-hello server) hello
          (pillion--server-status server) (plist-get hello :status))
    (pillion--log server (plist-get hello :message))
    (message "%s  %s" (plist-get hello :message)
             (substitute-command-keys
              "\\[pillion-copy-relay-command] copies the relay command."))))

(defun pillion--changed (server status)
  "Take in the new STATUS of SERVER.
Only a change is remembered: the mode that a joined server was in
is nobody's choice here."
  (let ((before (pillion--server-status server)))
    (setf (pillion--server-status server) status)
    (unless (seq-every-p (lambda (key) (equal (plist-get before key) (plist-get status key)))
                         '(:mode :base_mode))
      (pillion--remember-status server status))))

(defun pillion--ended (server reason text)
  "Let go of SERVER, which ended for REASON, and show TEXT."
  (when (memq server pillion--servers)
    (pillion--set-servers (remq server pillion--servers))
    (dolist (process (list (pillion--server-process server) (pillion--server-errors server)))
      (delete-process process)
      (kill-buffer (process-buffer process)))
    (pillion--log server text)
    (if (equal reason "stopped")
        (message "%s" text)
      (display-warning 'pillion text :error))))

(defun pillion--receive (server line)
  "Act on one LINE from SERVER."
  (let ((object (ignore-errors
                  (json-parse-string
                   ;; Emacs 28 refuses an escaped NUL, which a REPL can print.
                   (replace-regexp-in-string
                    "\\\\\\(?:\\\\\\|u0000\\)"
                    (lambda (escape) (if (equal escape "\\u0000") "\\ufffd" escape))
                    line t t)
                   :object-type 'plist :array-type 'list
                   :null-object nil :false-object nil))))
    (pcase (and (consp object) (or (plist-get object :event) 'reply))
      ("hello" (pillion--arrived server object))
      ("status" (pillion--changed server (plist-get object :status)))
      ("log" (pillion--log server (plist-get object :text)))
      ("stopped" (pillion--ended server (plist-get object :reason) (plist-get object :message)))
      ('reply
       (let ((waiting (assq (plist-get object :id) (pillion--server-callbacks server))))
         (setf (pillion--server-callbacks server)
               (delq waiting (pillion--server-callbacks server)))
         (cond ((plist-get object :error) (message "Pillion: %s" (plist-get object :error)))
               (waiting (funcall (cdr waiting) (plist-get object :result))))))
      ('nil (pillion--ended
             server "failed"
             (format "Check pillion-program: it printed %S, which Pillion would not."
                     (truncate-string-to-width line 200)))))))

(defun pillion--filter (server chunk)
  "Add CHUNK to the output of SERVER and act on its whole lines."
  (let ((buffer (process-buffer (pillion--server-process server)))
        (lines nil))
    (when (buffer-live-p buffer)
      (with-current-buffer buffer
        (save-excursion (insert chunk))
        (while (search-forward "\n" nil 'move)
          (push (string-trim-right (delete-and-extract-region (point-min) (point))) lines))))
    (dolist (line (nreverse lines))
      (when (memq server pillion--servers)
        (with-demoted-errors "Pillion: %S"
          (pillion--receive server line))))
    (force-mode-line-update t)))

(defun pillion--exited (server how)
  "Report that the process of SERVER ended unannounced; HOW is Emacs's word."
  (when (memq server pillion--servers)
    (let ((errors (pillion--server-errors server)))
      (while (accept-process-output errors 0.1))
      (let ((cause (string-trim (with-current-buffer (process-buffer errors) (buffer-string)))))
        (pillion--ended
         server "crashed"
         (format "Pillion ended unexpectedly.  Check its options and run M-x pillion-start again.  Cause: %s"
                 (if (string-empty-p cause) (string-trim how) cause)))))))

(defun pillion--connect (root)
  "Start or join the server of the project at ROOT."
  (let* ((name (default-value 'pillion-program))
         (program (or (executable-find name)
                      (user-error "Cannot find %s: install Pillion, or set `pillion-program' to its path"
                                  name)))
         (command `(,program "editor" ,@(pillion--flags root)))
         (default-directory root)
         (server (pillion--server-create :root root))
         (errors (make-pipe-process :name "pillion errors" :noquery t :sentinel #'ignore
                                    :buffer (generate-new-buffer " *pillion errors*" t))))
    (setf (pillion--server-errors server) errors
          (pillion--server-process server)
          (make-process :name "pillion" :command command :noquery t
                        :connection-type 'pipe :coding 'utf-8-unix :stderr errors
                        :buffer (generate-new-buffer " *pillion*" t)
                        :filter (lambda (_process chunk) (pillion--filter server chunk))
                        :sentinel (lambda (process how)
                                    (unless (process-live-p process)
                                      (pillion--exited server how)))))
    (pillion--set-servers (cons server pillion--servers))
    (pillion--report-unsaved)))

(provide 'pillion-server)
;;; pillion-server.el ends here
