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

(require 'project)
(require 'pillion-revert)
(require 'pillion-server)
(require 'pillion-settings)

(defconst pillion--build-files
  '("deps.edn" "project.clj" "bb.edn" "nbb.edn" "shadow-cljs.edn" "basilisp.edn")
  "The files that mark a Clojure project where project.el knows of none.")

;;;; Which project

(defvar-local pillion--true-directory nil
  "A cons of `default-directory' and its true name, for the mode line's sake.")

(defun pillion--current-server ()
  "Return the server of the innermost project that has the current buffer."
  (when (and pillion--servers default-directory (not (file-remote-p default-directory)))
    (unless (equal (car pillion--true-directory) default-directory)
      (setq pillion--true-directory
            (cons default-directory
                  (file-name-as-directory (file-truename default-directory)))))
    (car (seq-sort-by (lambda (server) (length (pillion--server-root server))) #'>
                      (seq-filter (lambda (server)
                                    (string-prefix-p (pillion--server-root server)
                                                     (cdr pillion--true-directory)))
                                  pillion--servers)))))

(defun pillion--find-root ()
  "Return the true name of the current buffer's project, or nil."
  (unless (file-remote-p default-directory)
    (when-let* ((root (if-let* ((project (project-current)))
                          (project-root project)
                        (locate-dominating-file
                         default-directory
                         (lambda (directory)
                           (seq-some (lambda (name) (file-exists-p (expand-file-name name directory)))
                                     pillion--build-files))))))
      (file-name-as-directory (file-truename root)))))

(defun pillion--root ()
  "Return the project that a command means, asking if there is none."
  (when (file-remote-p default-directory)
    (user-error "Pillion works only in local projects"))
  (or pillion--log-root
      (pillion--find-root)
      (when-let* ((server (pillion--current-server)))
        (pillion--server-root server))
      (file-name-as-directory
       (file-truename (read-directory-name "Project folder: " nil nil t)))))

(defun pillion--server-at (root)
  "Return the server of the project at ROOT, or nil."
  (seq-find (lambda (server) (equal (pillion--server-root server) root)) pillion--servers))

(defun pillion--running ()
  "Return the current project's server, which must have answered."
  (let ((server (pillion--current-server)))
    (unless (and server (pillion--server-status server))
      (user-error (if server "Pillion is still starting"
                    "Pillion is not running in this project: run `pillion-start'")))
    server))

;;;; Commands

(defvar pillion--visited nil
  "The projects that `pillion-auto-start' has no more say in.")

;;;###autoload
(defun pillion-start ()
  "Start Pillion in the current project, or join the one running there."
  (interactive)
  (let ((root (pillion--root)))
    (cl-pushnew root pillion--visited :test #'equal)
    (if (pillion--server-at root)
        (message "Pillion is already running in %s" (abbreviate-file-name root))
      (pillion--connect root))))

(defun pillion-stop ()
  "Stop the current project's Pillion, for every editor attached to it."
  (interactive)
  (let* ((server (or (pillion--current-server) (pillion--running)))
         (leave (lambda () (pillion--ended server "stopped" "Emacs has left Pillion."))))
    (pillion--request server "stop")
    ;; In case the server does not answer.
    (run-at-time 10 nil leave)))

;;;###autoload
(defun pillion-toggle-evaluation ()
  "Allow or forbid agents to evaluate and edit in the current project.
The choice is remembered for the project."
  (interactive)
  (if-let* ((server (pillion--current-server)))
      (pillion--steer server "evaluation")
    (let ((root (pillion--root)))
      (pillion--follow-setting root (default-value 'pillion-allow-evaluation))
      (let ((on (not (plist-get (pillion--choices root) :evaluation))))
        (pillion--remember root :evaluation on)
        (message "Evaluation will be %s when Pillion starts in %s"
                 (if on "on" "off") (abbreviate-file-name root))))))

(defun pillion--read-name (prompt entries note)
  "Read the name of one of ENTRIES with PROMPT, showing its NOTE property."
  (let* ((notes (mapcar (lambda (entry) (cons (plist-get entry :name) (plist-get entry note)))
                        entries))
         (completion-extra-properties
          (list :annotation-function (lambda (name) (concat "  " (cdr (assoc name notes)))))))
    (completing-read prompt notes nil t)))

(defun pillion-choose-mode (mode)
  "Put the current project's Pillion in MODE, to set what agents may do."
  (interactive
   (list (pillion--read-name
          "Mode: "
          (or (plist-get (pillion--server-hello (pillion--running)) :modes)
              (user-error "The mode is fixed until Pillion starts without a policy file"))
          :description)))
  (pillion--steer (pillion--running) "mode" (list :mode mode)))

(defun pillion-copy-relay-command ()
  "Copy the command by which an MCP client reaches the current project."
  (interactive)
  (let ((text (plist-get (plist-get (pillion--server-status (pillion--running)) :relay) :text)))
    (kill-new text)
    (message "Copied: %s" text)))

(defun pillion-setup-client (client &optional global)
  "Add Pillion to the project's configuration of the MCP CLIENT.
With a prefix argument GLOBAL, add it for all projects."
  (interactive
   (list (pillion--read-name "MCP client: "
                             (plist-get (pillion--server-hello (pillion--running)) :clients)
                             :title)
         current-prefix-arg))
  (pillion--request (pillion--running) "setup"
                    (list :client client :global (if global t :false))
                    #'pillion--say))

(defun pillion-show-log ()
  "Show who evaluated what in the current project, with the results."
  (interactive)
  (let ((server (pillion--current-server)))
    (display-buffer
     (pillion--log-buffer (if server (pillion--server-root server) (pillion--root))))))

(defun pillion-interrupt ()
  "Interrupt every agent's evaluation in the current project."
  (interactive)
  (pillion--request (pillion--running) "interrupt" nil #'pillion--say))

;;;###autoload
(defun pillion-forget ()
  "Forget the current project's mode and which of its settings are allowed."
  (interactive)
  (let ((root (pillion--root)))
    (delete-file (pillion--state-file root))
    (message "Pillion will start afresh in %s" (abbreviate-file-name root))))

(defun pillion--evaluation-set (_option value operation buffer)
  "Apply VALUE, the new `pillion-allow-evaluation', to the running servers.
OPERATION and BUFFER tell a global change from any other."
  (when (and (eq operation 'set) (not buffer))
    (dolist (server pillion--servers)
      (with-demoted-errors "Pillion: %S"
        (when-let* ((wish (pillion--follow-setting (pillion--server-root server) value)))
          (pillion--steer server "evaluation" (list :on (if (eq wish 'on) t :false))))))))

(add-variable-watcher 'pillion-allow-evaluation #'pillion--evaluation-set)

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
    (define-key map "i" #'pillion-interrupt)
    map)
  "Pillion's commands, for a prefix key of your choice.")

(defvar pillion-mode-map (make-sparse-keymap)
  "The keymap of `pillion-mode'.  It binds no keys, so as to take none of CIDER's.")

(easy-menu-define pillion-menu pillion-mode-map
  "The menu of `pillion-mode'."
  '("Pillion"
    :visible (pillion-status)
    ["Start" pillion-start :active (not (pillion--current-server))]
    ["Stop" pillion-stop :active (pillion--current-server)]
    ["Toggle evaluation" pillion-toggle-evaluation]
    ["Choose mode..." pillion-choose-mode :active (pillion--current-server)]
    ["Interrupt" pillion-interrupt :active (pillion--current-server)]
    ["Show log" pillion-show-log]
    "--"
    ["Copy relay command" pillion-copy-relay-command :active (pillion--current-server)]
    ["Set up MCP client..." pillion-setup-client :active (pillion--current-server)]))

(defun pillion-status ()
  "Return Pillion's state in the current buffer's project, as text.
Return nil in a buffer that has nothing to do with Pillion."
  (if-let* ((server (pillion--current-server)))
      (or (plist-get (pillion--server-status server) :text) "starting")
    (and (pillion--clojure-file-p) "stopped")))

(defun pillion--lighter ()
  "Return the mode line's text, in a warning face while evaluation is on."
  (when-let* ((status (pillion-status)))
    (let ((text (format " Pillion[%s]" (string-replace "%" "%%" status)))
          (server (pillion--current-server)))
      (if (and server (plist-get (pillion--server-status server) :evaluation))
          (propertize text 'face 'warning)
        text))))

(defun pillion--start-automatically ()
  "Start Pillion if this is the first Clojure file of a project that wants it."
  (when (and (pillion--clojure-file-p)
             ;; Jumping to a definition visits libraries, which are not the person's projects.
             (not (string-match-p "/\\.\\(?:gitlibs\\|m2\\)/" buffer-file-name)))
    (with-demoted-errors "Pillion: %S"
      (when-let* ((root (pillion--find-root)))
        (when (and (not (member root pillion--visited))
                   (pillion--setting root 'pillion-auto-start))
          (pillion-start))))))

;;;###autoload
(define-minor-mode pillion-mode
  "Show Pillion's state in the mode line, and obey `pillion-auto-start'."
  :global t
  :group 'pillion
  :lighter (:eval (pillion--lighter))
  (if (not pillion-mode)
      (remove-hook 'find-file-hook #'pillion--start-automatically)
    (add-hook 'find-file-hook #'pillion--start-automatically)
    (dolist (buffer (buffer-list))
      (when (buffer-live-p buffer)
        (with-current-buffer buffer
          (pillion--start-automatically))))))

(provide 'pillion)
;;; pillion.el ends here
