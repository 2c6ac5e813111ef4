;;; pillion.el --- A seat at your Clojure REPL for coding agents  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: tools, languages, lisp
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Runs Pillion, an MCP server that lets coding agents use a project's
;; live REPL.  It works beside CIDER, whose nREPL server it finds by its
;; port file, and without it.
;;
;; Turn on `pillion-mode' for the mode line and `pillion-auto-start'.
;; Then, in a project: `pillion-start', `pillion-setup-client' once for
;; each agent, and `pillion-toggle-evaluation' to let agents evaluate.
;; `pillion-show-log' shows what they do.

;;; Code:

(require 'pillion-buffers)
(require 'pillion-desk)
(require 'pillion-history)
(require 'pillion-settings)

;;;; Commands

(defun pillion--command (method &rest params)
  "Ask for METHOD with PARAMS in the current buffer's project."
  (when (file-remote-p default-directory)
    (user-error "Pillion works only in local projects"))
  (pillion--send method params (expand-file-name default-directory)))

;;;###autoload
(defun pillion-start ()
  "Start Pillion in the current project, or join the one running there."
  (interactive)
  (pillion--command "start"))

(defun pillion-stop ()
  "Stop the current project's Pillion, for every editor attached to it."
  (interactive)
  (pillion--command "stop"))

(defun pillion-restart ()
  "Stop the current project's Pillion, and start it with the present options."
  (interactive)
  (pillion--command "restart"))

;;;###autoload
(defun pillion-toggle-evaluation ()
  "Allow or forbid agents to evaluate and edit in the current project.
The choice is remembered for the project."
  (interactive)
  (pillion--command "evaluation"))

(defun pillion-choose-mode (&optional mode)
  "Put the current project's Pillion in MODE, to set what agents may do."
  (interactive)
  (pillion--command "mode" :mode (or mode :null)))

(defun pillion-copy-relay-command ()
  "Copy the command by which an MCP client reaches the current project."
  (interactive)
  (pillion--command "copy"))

(defun pillion-setup-client (&optional client global)
  "Add Pillion to the project's configuration of the MCP CLIENT.
With a prefix argument GLOBAL, add it for all projects."
  (interactive (list nil current-prefix-arg))
  (pillion--command "setup" :client (or client :null) :global (if global t :false)))

;;;###autoload
(defun pillion-show-log ()
  "Show who evaluated and edited what in the current project."
  (interactive)
  (pillion--command "log"))

;;;###autoload
(defun pillion-show-changes ()
  "Show a batch of agents' edits in the current project as a diff."
  (interactive)
  (pillion--command "changes"))

;;;###autoload
(defun pillion-undo-changes ()
  "Undo a batch of agents' edits, unless one of its files has changed since."
  (interactive)
  (pillion--command "undo"))

(defun pillion-interrupt ()
  "Interrupt whatever agents are running in the current project."
  (interactive)
  (pillion--command "interrupt"))

;;;###autoload
(defun pillion-forget ()
  "Forget the current project's mode and which of its settings are allowed."
  (interactive)
  (pillion--command "forget"))

;;;; What Pillion says

(defconst pillion--steps
  '(("start" . pillion-start) ("restart" . pillion-restart) ("copy" . pillion-copy-relay-command)
    ("evaluation" . pillion-toggle-evaluation) ("mode" . pillion-choose-mode)
    ("setup" . pillion-setup-client) ("undo" . pillion-undo-changes))
  "The command for each step that a notice can offer.")

(defun pillion--hint (action)
  "Return the keys that do ACTION, the next step in a notice."
  (when-let* ((command (if (plist-get action :setting) 'customize-group
                         (cdr (assoc (plist-get action :method) pillion--steps)))))
    (substitute-command-keys (format "  %s: \\[%s]%s." (plist-get action :title) command
                                     (if (plist-get action :setting) " pillion" "")))))

(cl-defmethod pillion--show ((_event (eql notice)) _root fields)
  "Show the notice in FIELDS, with the keys for what to do next."
  (let ((text (concat (plist-get fields :message) (mapconcat #'pillion--hint (plist-get fields :actions) ""))))
    (if (and (equal (plist-get fields :level) "error") (plist-get fields :actions))
        (display-warning 'pillion text :error)
      (message "%s" text))))

(defun pillion--prompt (function)
  "Call FUNCTION, which asks the person something, once the minibuffer is free."
  (run-at-time (if (active-minibuffer-window) 0.5 0) nil
               (lambda () (if (active-minibuffer-window) (pillion--prompt function) (funcall function)))))

(cl-defmethod pillion--show ((_event (eql question)) root fields)
  "Ask the person the question in FIELDS about a setting of ROOT."
  (pillion--prompt
   (lambda ()
     (let* ((question (format "%s\n%s " (plist-get fields :detail) (plist-get fields :message)))
            (allow (condition-case nil (or (yes-or-no-p question) :false) (quit :null))))
       (pillion--send "answer" (list :question (plist-get fields :question) :allow allow) root)))))

(cl-defmethod pillion--show ((_event (eql choose)) root fields)
  "Have the person choose among the items in FIELDS, and ask for that in ROOT."
  (pillion--prompt
   (lambda ()
     (let* ((items (mapcar (lambda (item) (cons (plist-get item :label) item)) (plist-get fields :items)))
            (metadata `(metadata (display-sort-function . identity)
                                 (annotation-function
                                  . ,(lambda (label) (concat "  " (plist-get (cdr (assoc label items)) :detail))))))
            (table (lambda (text predicate action)
                     (if (eq action 'metadata) metadata (complete-with-action action items text predicate))))
            (label (with-local-quit (completing-read (concat (plist-get fields :prompt) " ") table nil t))))
       (when-let* ((item (cdr (assoc label items))))
         (pillion--send (plist-get item :method) (plist-get item :params) root))))))

(cl-defmethod pillion--show ((_event (eql copy)) _root fields)
  "Put the text in FIELDS on the kill ring."
  (kill-new (plist-get fields :text)))

(cl-defmethod pillion--show ((_event (eql status)) root fields)
  "Take FIELDS for the status of ROOT."
  (setf (alist-get root pillion--projects nil nil #'equal) fields)
  (force-mode-line-update t))

(cl-defmethod pillion--show ((_event (eql settings)) root _fields)
  "Tell Pillion the open files, and the settings of ROOT."
  (pillion--follow-files)
  (pillion--send "settings" (pillion--settings root) root))

(defun pillion--option-set (option value operation buffer)
  "Tell Pillion that OPTION is about to be VALUE.
OPERATION and BUFFER tell a global change from any other."
  (when (and (eq operation 'set) (not buffer))
    (pcase-dolist (`(,root . ,status) pillion--projects)
      (run-at-time 0 nil #'pillion--show 'settings root nil)
      (when (and (eq option 'pillion-allow-evaluation) (not value) (not (default-value option))
                 (eq (plist-get status :evaluation) t))
        (pillion--send "evaluation" '(:on :false) root)))))

(dolist (option pillion--options)
  (add-variable-watcher (car option) #'pillion--option-set))

;;;; The minor mode

(defvar pillion-command-map
  (let ((map (make-sparse-keymap)))
    (define-key map "s" #'pillion-start)
    (define-key map "q" #'pillion-stop)
    (define-key map "e" #'pillion-toggle-evaluation)
    (define-key map "m" #'pillion-choose-mode)
    (define-key map "w" #'pillion-copy-relay-command)
    (define-key map "c" #'pillion-setup-client)
    (define-key map "l" #'pillion-show-log)
    (define-key map "d" #'pillion-show-changes)
    (define-key map "u" #'pillion-undo-changes)
    (define-key map "r" #'pillion-restart)
    (define-key map "i" #'pillion-interrupt)
    map)
  "Pillion's commands, for a prefix key of your choice.")

(defvar pillion-mode-map (make-sparse-keymap)
  "The keymap of `pillion-mode'.  It binds no keys, so as to take none of CIDER's.")

(easy-menu-define pillion-menu pillion-mode-map
  "The menu of `pillion-mode'."
  '("Pillion"
    :visible (pillion-status)
    ["Start" pillion-start]
    ["Stop" pillion-stop]
    ["Toggle evaluation" pillion-toggle-evaluation]
    ["Choose mode..." pillion-choose-mode]
    ["Interrupt" pillion-interrupt]
    "--"
    ["Show log" pillion-show-log]
    ["Show agents' changes..." pillion-show-changes]
    ["Undo agents' changes..." pillion-undo-changes]
    "--"
    ["Copy relay command" pillion-copy-relay-command]
    ["Set up MCP client..." pillion-setup-client]))

(defun pillion--clojure-file-p ()
  "Return non-nil if the current buffer visits local Clojure source."
  (and buffer-file-name (not (file-remote-p buffer-file-name))
       (string-match-p "\\.\\(?:clj[cds]?\\|edn\\|bb\\|lpy\\)\\'" buffer-file-name)))

(defvar-local pillion--true-directory nil
  "A cons of `default-directory' and its true name, for the mode line's sake.")

(defun pillion--current ()
  "Return the status of the innermost open project that has the current buffer."
  (when (and pillion--projects default-directory (not (file-remote-p default-directory)))
    (unless (equal (car pillion--true-directory) default-directory)
      (setq pillion--true-directory (cons default-directory (file-truename default-directory))))
    (cdar (seq-sort-by (lambda (project) (length (car project))) #'>
                       (seq-filter (lambda (project)
                                     (string-prefix-p (file-name-as-directory (expand-file-name (car project)))
                                                      (cdr pillion--true-directory)))
                                   pillion--projects)))))

(defun pillion-status ()
  "Return Pillion's state in the current buffer's project, as text.
Return nil in a buffer that has nothing to do with Pillion."
  (let ((status (pillion--current)))
    (when (or (plist-get status :server) (pillion--clojure-file-p))
      (or (plist-get status :text) "stopped"))))

(defun pillion--lighter ()
  "Return the mode line's text, in a warning face while evaluation is on."
  (when-let* ((text (pillion-status)))
    (let* ((status (pillion--current))
           (server (plist-get status :server)))
      (propertize (format " Pillion[%s]%s" (string-replace "%" "%%" text)
                          (if (plist-get server :running)
                              (substitute-command-keys " \\[pillion-interrupt] interrupts")
                            ""))
                  'face (and (eq (plist-get server :evaluation) t) '(:inherit warning :inverse-video t))
                  'help-echo (plist-get status :detail)))))

(defun pillion--open ()
  "Have Pillion look at the project of the current Clojure file."
  (when (and (pillion--clojure-file-p)
             (or pillion-auto-start (executable-find (default-value 'pillion-program))))
    (with-demoted-errors "Pillion: %S"
      (pillion--command "open"))))

;;;###autoload
(define-minor-mode pillion-mode
  "Show Pillion's state in the mode line, and join or start projects' servers."
  :global t
  :group 'pillion
  :lighter (:eval (pillion--lighter))
  (if (not pillion-mode)
      (remove-hook 'find-file-hook #'pillion--open)
    (add-hook 'find-file-hook #'pillion--open)
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (pillion--open)))))

(provide 'pillion)
;;; pillion.el ends here
