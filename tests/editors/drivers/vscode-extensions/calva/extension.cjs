// A stand-in for Calva. The story calls `log` where Calva would log the person's own evaluation.
const vscode = require("vscode");

exports.activate = () => {
  const output = new vscode.EventEmitter();
  return { v1: { repl: { onOutputLogged: output.event } }, log: (message) => output.fire(message) };
};
