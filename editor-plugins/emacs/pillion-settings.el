;;; pillion-settings.el --- The options  -*- lexical-binding: t; -*-

;; SPDX-License-Identifier: MIT

;;; Commentary:

;; What a project's server starts with.  Options are read by their
;; global values.  A value from the project's .dir-locals.el counts only
;; once the person has allowed it for that project, whatever
;; `enable-local-variables' says.  That is why the options are marked
;; safe: their buffer-local values do nothing.

;;; Code:

(require 'seq)
(require 'subr-x)

(defgroup pillion nil
  "A seat at your Clojure REPL for coding agents."
  :group 'tools)

(defcustom pillion-program "pillion"
  "The pillion program: a name on the variable `exec-path', or a file.
A project cannot set this."
  :type 'string)

(defcustom pillion-state-directory (locate-user-emacs-file "pillion/")
  "Where version 0.1.0 remembered each project's choices.
Pillion takes them over from there.  A project cannot set this."
  :type 'directory
  :risky t)

(defcustom pillion-allow-evaluation nil
  "Non-nil lets agents evaluate any code in the REPL and edit source files.
A change takes effect at once in every project, and setting it to
nil always turns evaluation off.  For one project alone, use
`pillion-toggle-evaluation'."
  :type 'boolean
  :safe #'booleanp)

(defcustom pillion-auto-start nil
  "Non-nil starts Pillion on visiting a project's first Clojure file.
This needs `pillion-mode'."
  :type 'boolean
  :safe #'booleanp)

(defun pillion--strings-p (value)
  "Return non-nil if VALUE is a list of strings."
  (and (proper-list-p value) (seq-every-p #'stringp value)))

(defcustom pillion-toolsets nil
  "Toolsets for agents, such as \"project\", \"terminal\" and \"custom\"."
  :type '(repeat string)
  :safe #'pillion--strings-p)

(defcustom pillion-launch-command nil
  "A command that starts the project's nREPL server.
Leave it nil if you start the REPL yourself, as with CIDER."
  :type '(choice (const :tag "None" nil) string)
  :safe #'string-or-null-p)

(defcustom pillion-port-file nil
  "The nREPL port file, relative to the project.
Nil means the usual ones, such as .nrepl-port."
  :type '(choice (const :tag "The usual ones" nil) string)
  :safe #'string-or-null-p)

(defcustom pillion-policy-file nil
  "A policy file, relative to the project.
With one, Pillion starts in restricted mode and evaluates only
what the file allows."
  :type '(choice (const :tag "None" nil) string)
  :safe #'string-or-null-p)

(defcustom pillion-diagnostics 'auto
  "Whether to show lint's findings by Flymake.
`auto' does so unless Eglot, lsp-mode, Flycheck or flymake-kondor
is at work in the buffer."
  :type '(choice (const auto) (const :tag "Always" t) (const :tag "Never" nil)))

(defconst pillion--options
  '((pillion-allow-evaluation :allow_evaluation :false)
    (pillion-auto-start :auto_start :false)
    (pillion-toolsets :toolsets "")
    (pillion-launch-command :launch "")
    (pillion-port-file :port_file "")
    (pillion-policy-file :policy_file ""))
  "Each option that Pillion is told, its name there, and what nil means.")

(defun pillion--directory-locals (root)
  "Return the directory-local variables of ROOT, without applying them."
  (with-temp-buffer
    (setq default-directory (file-name-as-directory root))
    (let ((enable-local-variables :all)
          (enable-local-eval nil))
      (hack-dir-local-variables))
    file-local-variables-alist))

(defun pillion--for-json (values)
  "Return the options in the alist VALUES as a plist for `json-serialize'.
A value of the wrong type becomes one that Pillion will complain of."
  (mapcan (pcase-lambda (`(,option ,name ,none))
            (when-let* ((found (assq option values)))
              (list name (pcase (cdr found)
                           ('nil none)
                           ((or 't (pred stringp)) (cdr found))
                           ((pred pillion--strings-p) (vconcat (cdr found)))
                           (other (vector (vector (format "%S" other))))))))
          pillion--options))

(defun pillion--settings (root)
  "Return the person's options and those of the project at ROOT."
  (list :own (pillion--for-json
              (mapcar (pcase-lambda (`(,option . ,_))
                        (let ((value (default-value option)))
                          (cons option (if (eq (get option 'custom-type) 'boolean) (and value t) value))))
                      pillion--options))
        :project (pillion--for-json (with-demoted-errors "Pillion: %S"
                                      (pillion--directory-locals root)))))

(provide 'pillion-settings)
;;; pillion-settings.el ends here
