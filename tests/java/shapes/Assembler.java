package shapes;

import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Writes a class in the package `made`, with a constructor and `int run(int)`, and calls it. */
final class Assembler extends ClassLoader implements Opcodes {
    final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    private final String name;

    Assembler(String name, int version) {
        this.name = name;
        writer.visit(version, ACC_PUBLIC | ACC_SUPER, "made/" + name, null, "java/lang/Object", null);
        method("<init>", "()V", code -> {
            // Javac never has `this` on the stack twice before it is initialised.
            code.visitVarInsn(ALOAD, 0);
            code.visitInsn(DUP);
            code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
            code.visitInsn(POP);
            code.visitInsn(RETURN);
        });
    }

    private void method(String method, String descriptor, Consumer<MethodVisitor> body) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, method, descriptor, null, null);
        body.accept(code);
        code.visitMaxs(0, 0);
    }

    Assembler body(Consumer<MethodVisitor> body) {
        method("run", "(I)I", body);
        return this;
    }

    /** Prints the name and what `run(5)` returns. */
    void call() throws ReflectiveOperationException {
        Class<?> made = findLoadedClass("made." + name);
        if (made == null) {
            byte[] bytes = writer.toByteArray();
            made = defineClass("made." + name, bytes, 0, bytes.length);
        }
        try {
            Object instance = made.getConstructor().newInstance();
            System.out.println(name + "=" + made.getMethod("run", int.class).invoke(instance, 5));
        } catch (VerifyError loadedButNeverLinked) {
            System.out.println(name + " does not verify");
        }
    }
}
