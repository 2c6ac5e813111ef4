;; Takes the story that hosted.cljc has left. There is none if the code did not compile.
(fn [id]
  #?(:cljs (let [k (str "pillion-trace-" id) story (unchecked-get js/globalThis k)]
             (js/Reflect.deleteProperty js/globalThis k)
             story)
     :default (System/clearProperty (str "pillion-trace-" id))))
