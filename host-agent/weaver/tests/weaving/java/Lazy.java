/** Mentions classes that must not be loaded, one of which is deleted after compilation. */
public class Lazy {
    static class Animal {}

    static class Cat extends Animal {}

    static class Dog extends Animal {}

    static class Unused {}

    static Absent pass(Absent absent, Unused unused, int choice) {
        if (choice == 0) return absent;
        if (choice == 1) return new Absent();
        absent = null;
        return absent;
    }

    static Object merge(boolean cat) {
        Animal animal;
        if (cat) animal = new Cat();
        else animal = new Dog();
        return animal;
    }

    public static void main(String[] args) {
        Hooks.say(pass(null, null, 0) == null);
        Hooks.say(Hooks.describe(merge(true)));
    }
}

class Absent {}
