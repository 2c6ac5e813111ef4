;; Evaluation in a ClojureScript runtime, which has no `eval`: called with the options and a function of the form.
(fn [{:keys [session items limit]} evaluate]
  (let [slot (cljs.core/str "pillion-" session)
        [v1 v2 v3 last-error] (cljs.core/unchecked-get js/globalThis slot)
        show (cljs.core/fn [value]
               (cljs.core/binding [cljs.core/*print-length* items cljs.core/*print-level* 10]
                 (cljs.core/pr-str value)))]
    (set! cljs.core/*1 v1)
    (set! cljs.core/*2 v2)
    (set! cljs.core/*3 v3)
    (set! cljs.core/*e last-error)
    (js/JSON.stringify
     (cljs.core/clj->js
      (try
        (cljs.core/let [value (evaluate)
                        text (show value)]
          (cljs.core/unchecked-set js/globalThis slot [value v1 v2 last-error])
          {:value {:text (.replace (.slice text 0 limit) #"[\uD800-\uDBFF]$" "")
                   :cut (cljs.core/or (cljs.core/> (.-length text) limit) (.test #"\.\.\.[)\]}]" text))}})
        (catch :default e
          (cljs.core/unchecked-set js/globalThis slot [v1 v2 v3 e])
          {:failure {:causes [{:class (cljs.core/str (cljs.core/or (cljs.core/some-> e .-name) "Error"))
                               :message (.slice (cljs.core/str (cljs.core/or (cljs.core/ex-message e) e)) 0 2000)
                               :data (cljs.core/some-> (cljs.core/ex-data e) show (.slice 0 1500))}]}}))))))
