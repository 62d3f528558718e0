package coroutines;

import kotlin.sequences.SequencesKt;

/** Kotlin's `windowed` is a coroutine: a state machine that suspends at each window. */
public final class Windows {
    public static void main(String[] args) {
        System.out.println(SequencesKt.toList(SequencesKt.windowed(SequencesKt.sequenceOf(1, 2, 3, 4, 5), 3, 1, true)));
    }
}
