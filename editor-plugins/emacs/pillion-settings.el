;;; pillion-settings.el --- Options, consent and remembered choices  -*- lexical-binding: t; -*-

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
  "Where each project's mode and allowed settings are remembered.
A project cannot set this."
  :type 'directory
  :risky t)

(defcustom pillion-allow-evaluation nil
  "Non-nil lets agents evaluate any code in the REPL and edit source files.
A change takes effect at once in every project.  For one project
alone, use `pillion-toggle-evaluation'."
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

;;;; Remembered choices

(defun pillion--state-file (root)
  "Return the file that remembers the choices for the project at ROOT."
  (expand-file-name (concat (sha1 (encode-coding-string root 'utf-8)) ".eld")
                    (default-value 'pillion-state-directory)))

(defun pillion--choices (root)
  "Return the plist of choices remembered for ROOT.
It is read each time, since another Emacs may have changed it."
  (let ((file (pillion--state-file root))
        (coding-system-for-read 'utf-8))
    (when (file-exists-p file)
      (with-temp-buffer
        (insert-file-contents file)
        (let ((choices (ignore-errors (read (current-buffer)))))
          (unless (eq (car-safe choices) :root)
            (user-error "Pillion cannot read %s; run `pillion-forget'" file))
          choices)))))

(defun pillion--remember (root &rest plist)
  "Add PLIST to the choices remembered for ROOT."
  (let* ((file (pillion--state-file root))
         (fresh (format "%s.%d" file (emacs-pid)))
         (choices (or (pillion--choices root) (list :root root)))
         (coding-system-for-write 'utf-8)
         (print-length nil)
         (print-level nil))
    (while plist
      (setq choices (plist-put choices (pop plist) (pop plist))))
    (make-directory (file-name-directory file) t)
    (with-temp-file fresh
      (prin1 choices (current-buffer)))
    (rename-file fresh file t)))

;;;; A project's own settings

(defun pillion--directory-locals (root)
  "Return the directory-local variables of ROOT, without applying them."
  (with-temp-buffer
    (setq default-directory root)
    (let ((enable-local-variables :all)
          (enable-local-eval nil))
      (hack-dir-local-variables))
    file-local-variables-alist))

(defun pillion--allowed-p (root setting)
  "Return non-nil if SETTING, a cons, has the person's consent for ROOT.
Ask unless this very value has been answered for."
  (let* ((answers (plist-get (pillion--choices root) :answers))
         (known (assoc setting answers)))
    (if known
        (cdr known)
      (let* ((print-escape-newlines t)
             (print-escape-control-characters t)
             (print-length nil)
             (answer (yes-or-no-p
                      (format "The project %s sets %s to %S.  Allow it? "
                              (abbreviate-file-name root)
                              (car setting) (cdr setting)))))
        (pillion--remember root :answers (cons (cons setting answer) answers))
        answer))))

(defun pillion--project-setting (root option)
  "Return (OPTION . VALUE) if ROOT's files set OPTION and that may count."
  (when-let* ((setting (assq option (pillion--directory-locals root))))
    (unless (safe-local-variable-p option (cdr setting))
      (user-error "The project %s sets %s to %S, which is of the wrong type"
                  root option (cdr setting)))
    (and (or (member setting '((pillion-allow-evaluation) (pillion-auto-start)))
             (pillion--allowed-p root setting))
         setting)))

(defun pillion--setting (root option)
  "Return the value of OPTION for the project at ROOT."
  (if-let* ((setting (pillion--project-setting root option)))
      (cdr setting)
    (default-value option)))

(defun pillion--follow-setting (root own)
  "Let a changed `pillion-allow-evaluation' overrule ROOT's last toggle.
OWN is the option's global value.  Return `on' or `off' for what
the change asks, or nil if it asks for nothing."
  (let* ((own (if own 'on 'off))
         (project (when-let* ((setting (pillion--project-setting
                                        root 'pillion-allow-evaluation)))
                    (if (cdr setting) 'on 'off)))
         (choices (pillion--choices root))
         (project-before (plist-get choices :project-setting))
         (wish (cond (project (unless (eq project project-before) project))
                     ((not (eq own (or (plist-get choices :own-setting) 'off)))
                      own)
                     ;; A value that leaves the project's file can take a
                     ;; permission with it, but never gives one.
                     ((and (eq project-before 'on) (eq own 'off)) 'off))))
    (apply #'pillion--remember root :own-setting own :project-setting project
           (and wish (list :evaluation (eq wish 'on))))
    wish))

(defun pillion--flags (root)
  "Return the flags of \"pillion editor\" for the project at ROOT."
  (pillion--follow-setting root (default-value 'pillion-allow-evaluation))
  (let* ((choices (pillion--choices root))
         (flag (lambda (name value)
                 (unless (member value '(nil ""))
                   (list (format "--%s=%s" name value)))))
         (file (lambda (option)
                 (let ((name (pillion--setting root option)))
                   (unless (member name '(nil ""))
                     (expand-file-name name root)))))
         (policy (funcall file 'pillion-policy-file)))
    (append (funcall flag "cwd" root)
            (funcall flag "mode" (if policy "restricted" (plist-get choices :mode)))
            (and (not policy) (plist-get choices :evaluation) '("--evaluation"))
            (funcall flag "config" policy)
            (funcall flag "toolsets"
                     (string-join (pillion--setting root 'pillion-toolsets) ","))
            (funcall flag "launch" (pillion--setting root 'pillion-launch-command))
            (funcall flag "port-file" (funcall file 'pillion-port-file)))))

(provide 'pillion-settings)
;;; pillion-settings.el ends here
