(ns depot.parcel-test
  (:require [clojure.test :refer [deftest is]]
            [depot.parcel :as parcel]))

(deftest labels
  (is (= "OSLO 3g" (parcel/label (parcel/->Parcel "Oslo" 3))))
  (is (= ["note: hi" "blank"] (map parcel/label ["hi" nil]))))

(deftest delivery
  (is (= 1 (parcel/days {:service :express})))
  (is (= 7 (parcel/days {:service :pigeon})))
  (is (= [3 5] (for [grams [20 21]] (parcel/days {:service :ground :parcel (parcel/->Parcel "Oslo" grams)})))))
