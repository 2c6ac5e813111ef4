;;; pillion-desk.el --- The link to Pillion  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Runs one "pillion editor --plugin" for this Emacs, and exchanges the
;; JSON lines of docs/control-protocol.md with it.  It decides all that
;; there is to decide; each of its events goes to `pillion--show'.

;;; Code:

(require 'cl-lib)
(require 'pillion-settings)

(defvar pillion--process nil
  "The running \"pillion editor\".")

(defvar pillion--projects nil
  "An alist of the open projects' roots and their latest status events.")

(cl-defgeneric pillion--show (_event _root _fields)
  "Show the event named by a symbol, of a project's root, with a plist of fields."
  nil)

(defun pillion--ended (process &optional text)
  "Let go of PROCESS, and show TEXT as an error."
  (when (eq process pillion--process)
    (setq pillion--process nil
          pillion--projects nil)
    (delete-process process)
    (kill-buffer (process-buffer process))
    (force-mode-line-update t)
    (display-warning 'pillion text :error)))

(defun pillion--receive (process line)
  "Act on one LINE from PROCESS."
  (let ((fields (ignore-errors
                  (json-parse-string
                   ;; Emacs 28 refuses an escaped NUL, which a file can hold.
                   (replace-regexp-in-string
                    "\\\\\\(?:\\\\\\|u0000\\)"
                    (lambda (escape) (if (equal escape "\\u0000") "\\ufffd" escape))
                    line t t)
                   :object-type 'plist :array-type 'list
                   :null-object nil :false-object :false))))
    (if (consp fields)
        (pillion--show (intern (plist-get fields :event)) (plist-get fields :project) fields)
      (pillion--ended process (format "Check pillion-program: it printed %S, which Pillion would not."
                                      (truncate-string-to-width line 200))))))

(defun pillion--filter (process chunk)
  "Add CHUNK to the output of PROCESS, and act on its whole lines."
  (let ((lines nil))
    (when (eq process pillion--process)
      (with-current-buffer (process-buffer process)
        (save-excursion (insert chunk))
        (while (search-forward "\n" nil 'move)
          (push (string-trim-right (delete-and-extract-region (point-min) (point))) lines))))
    (dolist (line (nreverse lines))
      (with-demoted-errors "Pillion: %S"
        (pillion--receive process line)))))

(defun pillion--connect ()
  "Start \"pillion editor\"."
  (let* ((default-directory (expand-file-name "~/"))
         (name (default-value 'pillion-program))
         (program (or (executable-find name)
                      (user-error "Cannot find %s: install Pillion, or set `pillion-program' to its path"
                                  name)))
         (home (expand-file-name (default-value 'pillion-state-directory))))
    (make-process :name "pillion" :command (list program "editor" (concat "--plugin=" home))
                  :noquery t :connection-type 'pipe :coding 'utf-8-unix
                  :stderr (make-pipe-process :name "pillion errors" :noquery t :sentinel #'ignore
                                             :filter (lambda (_process text) (message "%s" text)))
                  :buffer (generate-new-buffer " *pillion*" t)
                  :filter #'pillion--filter
                  :sentinel (lambda (process how)
                              (unless (process-live-p process)
                                (pillion--ended
                                 process (format "%s %s.  Run M-x pillion-start again, after updating it if it is older than this package."
                                                 program (string-trim how))))))))

(defun pillion--send (method &optional params path)
  "Ask for METHOD with the plist PARAMS, in the project that has PATH."
  (let ((line (json-serialize (list :method method :params params :path (or path :null)))))
    (unless pillion--process
      (setq pillion--process (pillion--connect)))
    ;; Sending fails only when the process is gone, which its sentinel reports.
    (ignore-errors (process-send-string pillion--process (concat line "\n")))))

(provide 'pillion-desk)
;;; pillion-desk.el ends here
