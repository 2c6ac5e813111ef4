# shellcheck shell=bash
# tmux and the runtimes of the terminal toolset. Those that are slow to install come with tests/run --all.
need_apt tmux python3 clojure rlwrap ruby
if [ -n "${PILLION_TEST_ALL:-}" ]; then
  need_apt default-jdk-headless ghc gnuplot-nox octave r-base-core
  need_pip ipython ipython
  need_conda julia julia
  need_conda cling cling
  # For the line editor of Python 3.13 and later.
  need_conda python-new 'python>=3.13'
fi
